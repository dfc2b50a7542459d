"""Importing and curating people: a caller's own, and for staff the common pool."""

from typing import Annotated, Any, Literal, NoReturn
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Query, Router, Status
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from compositor.core.credits import Link, Name
from compositor.core.frozen import Frozen
from compositor.core.geometry import Box, Transform, shrink, size_of
from compositor.core.licences import Licence
from compositor.editing.context import Place
from compositor.editing.people import Key
from compositor.people import tags
from compositor.people.thumbnails import thumbnail
from webapp.accounts.limits import check_storage
from webapp.api.access import Request
from webapp.api.schemas import FormError, Paging, multipart
from webapp.errors import RefusalError
from webapp.fields import YesNoField
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.jobs.waiting import Pending, check_room, locked_lane
from webapp.pool import curation, intake
from webapp.pool.files import jpeg, pixels_of, png, read_cutout
from webapp.pool.forms import ImportForm
from webapp.pool.models import Segment
from webapp.pool.purge import purge
from webapp.pool.views import import_for, segment_for
from webapp.responses import served

router = Router(tags=["People"])

_THUMBNAIL = 256
_LARGE = 1600
# In heights of the person beside it, by eye.
_BACKDROP_WIDTH = 0.6
_BACKDROP_MARGIN = 0.15


class ApiImportForm(ImportForm):
    common = YesNoField()


class Skipped(BaseModel):
    file: str
    reason: str


class Progress(BaseModel):
    id: UUID
    title: str
    status: Literal["running", "done", "cancelled", "stopped"]
    files: int
    finished: int
    people: int
    skipped: list[Skipped]


class SegmentDetails(BaseModel):
    key: str
    private: bool
    status: Segment.Status
    licence: Licence
    author: str
    source: str
    quality: float
    flags: list[str]
    tags: tags.Tags
    image: str
    version: str = Field(description="Changes with the cut-out.")
    box: Box = Field(description="In its photo.")
    window: Box = Field(description="The part of that photo that `source.jpg` shows.")


class People(BaseModel):
    count: int
    items: list[SegmentDetails]


class TagChanges(Frozen):
    activity: tags.Activity | None = None
    pose: tags.Pose | None = None
    facing: tags.Facing | None = None
    clothing: tags.Clothing | None = None
    light: tags.Lighting | None = None
    elevation: tags.Elevation | None = None
    foot: tags.Foot | None = None
    stature: Annotated[float, Field(ge=0.1, le=3)] | None = None
    seat: tuple[tags.Fraction, tags.Fraction] | None = None


class Changes(Frozen):
    keys: list[Key] = Field(min_length=1, max_length=500)
    status: Segment.Status | None = None
    licence: Licence | None = None
    author: Name | None = None
    source: Link | None = None
    tags: TagChanges = TagChanges()


class Undo(Frozen):
    key: Key | None = None
    keys: list[Key] | None = Field(None, max_length=500, description="Change nobody but these, and `key`.")


class Stroke(Frozen):
    """A stroke of the brush, or with no radius a click for Segment Anything. Points are in the photo's pixels."""

    points: list[Place] = Field(min_length=1, max_length=5000)
    radius: Annotated[float, Field(ge=0, le=4000)] = 0
    add: bool = True


@router.post("/imports", response={202: Progress}, openapi_extra=multipart(ApiImportForm))
def start_import(request: Request) -> Status:
    """Add people from photos, transparent PNGs or ZIPs. They are private, unless staff set `common`."""
    form = ApiImportForm(request.POST, request.FILES)
    if not form.is_valid():
        raise FormError(form)
    if form.cleaned_data["common"] and not request.auth.is_staff:
        raise HttpError(403, "Only staff add to the common pool.")
    form.admit(request, request.auth)
    return Status(202, read_import(request, form.save(request.auth, form.cleaned_data["common"]).id))


@router.get("/imports/{uuid:id}", response=Progress, url_name="import")
def read_import(request: Request, id: UUID) -> dict[str, Any]:
    return intake.report(import_for(request.auth, id))


@router.post("/imports/{uuid:id}/{action}", response=Progress)
def steer_import(request: Request, id: UUID, action: Literal["cancel", "resume"]) -> dict[str, Any]:
    (intake.cancel if action == "cancel" else intake.resume)(import_for(request.auth, id))
    return read_import(request, id)


@router.get("/segments", response=People, summary="My people")
def list_segments(request: Request, page: Query[Paging]) -> dict[str, Any]:
    own = request.auth.segments.select_related("photo").order_by("-id")
    return {"count": own.count(), "items": list(map(_shown, own[page.offset : page.end]))}


@router.get("/segments/{key}/details", response=SegmentDetails)
def read_segment(request: Request, key: Key) -> dict[str, Any]:
    return _shown(segment_for(request.auth, key))


@router.post("/segments/changes", response=list[SegmentDetails])
def change(request: Request, body: Changes) -> list[dict[str, Any]]:
    """Set these on each segment, as one step of undo."""
    chosen = Segment.objects.curated_by(request.auth).filter(key__in=body.keys)
    if chosen.count() < len(set(body.keys)):
        raise Http404
    fields = body.model_dump(mode="json", exclude={"keys"}, exclude_none=True)
    changed = curation.change(request.auth, chosen, lambda segment: fields | {"tags": segment.tags | fields["tags"]})
    return list(map(_shown, changed))


@router.post("/segments/undo", response=list[SegmentDetails], url_name="undo_change")
def undo_change(request: Request, body: Undo) -> list[dict[str, Any]]:
    """Take back your latest change: of any segments, or of those that you name."""
    keys = [body.key, *(body.keys or [])] if body.key else body.keys
    return list(map(_shown, curation.undo(request.auth, keys)))


@router.post("/segments/{key}/mask", response=SegmentDetails)
def correct(request: Request, key: Key, body: Stroke) -> NoReturn:
    """Correct the mask, and answer with the person's new details."""
    segment = segment_for(request.auth, key)
    if segment.silhouette:
        raise RefusalError("This person's photo has not been fetched, so there is nothing to correct.")
    if body.add and not segment.photo:
        raise RefusalError("This cut-out has no photo behind it, so parts can be removed and not added.")
    check_storage(request.auth)
    arguments = body.model_dump() | {"segment": segment.pk, "curator": request.auth.pk}
    with transaction.atomic():
        lane = locked_lane(request.auth.pk)
        check_room(lane)
        (job,) = queue.enqueue([Job(kind=Job.Kind.CORRECT, arguments=arguments)], lane)
    details = reverse("api:read_segment", args=[key])
    raise Pending(job, then=details, on_success=job.delete, on_failure=job.delete)


@router.post("/segments/{key}/purge", response={204: None}, url_name="purge_segment")
def purge_segment(request: Request, key: Key) -> Status:
    """Delete a person for good, from every saved picture too."""
    purge(segment_for(request.auth, key), str(request.auth))
    return Status(204, None)


@router.get("/segments/{key}.png", url_name="segment")
def picture(request: Request, key: Key) -> FileResponse:
    """A thumbnail of someone whom you can cast or curate."""
    visible = Segment.objects.curated_by(request.auth) | Segment.objects.common().filter(status="approved")
    return served(png(thumbnail(read_cutout(get_object_or_404(visible, key=key).small), _THUMBNAIL)), "image/png")


@router.get("/segments/{key}/cutout.png", url_name="cutout")
def cutout(request: Request, key: Key) -> FileResponse:
    return served(png(thumbnail(read_cutout(segment_for(request.auth, key).cutouts["soft"]), _LARGE)), "image/png")


@router.get("/segments/{key}/source.jpg", url_name="source")
def source(request: Request, key: Key, large: bool = False) -> FileResponse:
    """The part of their photo around them."""
    segment = segment_for(request.auth, key)
    if not (photo := segment.photo):
        raise Http404
    pixels = pixels_of(photo.file if large else photo.small)
    window = Transform.between((photo.width, photo.height), size_of(pixels)).box(segment.window)
    return served(jpeg(shrink(window.crop(pixels), _LARGE if large else _THUMBNAIL)), "image/jpeg")


@router.get("/backdrop.jpg", url_name="backdrop")
def backdrop(request: Request) -> FileResponse:
    """A real scene to judge cut-outs on: what lies beside someone in a photo of the common pool."""
    plain = Q(tags__contains={"activity": "everyday", "light": "soft", "pose": "walking"})
    approved = Segment.objects.common().filter(status=Segment.Status.APPROVED, photo__isnull=False).order_by("id")
    if not (segment := approved.filter(plain).first() or approved.first()) or not (photo := segment.photo):
        raise Http404
    box = segment.box
    pixels = pixels_of(photo.small)
    width = _BACKDROP_WIDTH * box.height
    left = 0 if box.centre[0] > photo.width / 2 else photo.width - width
    strip = Box(left, box.y0, left + width, box.y1).padded(0, _BACKDROP_MARGIN * box.height)
    return served(
        jpeg(Transform.between((photo.width, photo.height), size_of(pixels)).box(strip).crop(pixels)), "image/jpeg"
    )


def _shown(segment: Segment) -> dict[str, Any]:
    fields = ("key", "status", "licence", "author", "source", "quality", "flags", "tags", "version", "box", "window")
    return {name: getattr(segment, name) for name in fields} | {
        "private": segment.owner_id is not None,
        "image": reverse("api:segment", args=[segment.key]),
    }
