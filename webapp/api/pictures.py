"""Exports, and the pictures that the editor draws with."""

import re
from itertools import chain, count
from pathlib import PurePosixPath
from typing import IO, Literal
from uuid import UUID
from zipfile import ZipFile

import numpy as np
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from ninja.errors import ValidationError
from pydantic import BaseModel, Field

from compositor.analysis.ground_map import map_ground
from compositor.core.geometry import Array, resize, shrink, size_within
from compositor.export import Format, coco
from compositor.export.flat import PREVIEW_SIDE
from compositor.people.thumbnails import thumbnail
from compositor.render.layers import to_bytes
from compositor.render.styles import tinted
from compositor.where.overlay import heatmap
from webapp.accounts.models import Owner
from webapp.api.access import Request, revision_of
from webapp.api.editing import context_for
from webapp.compositions.models import Export, Revision
from webapp.compositions.serving import exported, owned, previewed
from webapp.pool.files import png, read_cutout
from webapp.responses import download, private, served

router = Router(tags=["Pictures"])
_SPRITE = 800
"""The longest side of a cut-out that the editor drags, in pixels."""
_LONGEST_STEM = 200
"""In bytes."""


class Batch(BaseModel):
    id: list[UUID] = Field([], max_length=80, description="At least one.")


@router.get("/compositions/{uuid:id}/export.{format}", url_name="export")
def export(request: Request, id: UUID, format: Format, revision: int | None = None) -> FileResponse:
    """The picture at full resolution. The answer waits for it to be rendered."""
    chosen = revision_of(request, id, revision)
    file = exported(chosen, format, then=f"{request.path}?revision={chosen.pk}")
    return private(file, as_attachment=True, filename=chosen.composition.file_name(format))


@router.get("/dataset.zip", url_name="dataset")
def dataset(request: Request, batch: Query[Batch]) -> FileResponse:
    """A COCO data set of these compositions: `images/STEM.jpg`, named after each upload, and `annotations.json`."""
    if not batch.id:
        raise ValidationError([{"loc": ("query", "id"), "msg": "Choose at least one picture."}])
    _export_next(request.auth, batch.id)
    chosen = [revision_of(request, one) for one in dict.fromkeys(batch.id)]
    names = picture_names([revision.composition.name for revision in chosen])
    revisions = dict(zip(names, chosen, strict=True))
    return download("passerby-dataset.zip", lambda file: _write_dataset(revisions, file))


def picture_names(uploads: list[str]) -> list[str]:
    """For each upload's name, that of a JPEG which any file system takes, and which differs from the others."""
    names: dict[str, str] = {}
    for upload in uploads:
        stem = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", PurePosixPath(upload.replace("\\", "/")).stem).lstrip(".")
        stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore") or "photo"
        options = chain([f"{stem}.jpg"], (f"{stem}-{number}.jpg" for number in count(2)))
        name = next(option for option in options if option.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())


def _export_next(owner: Owner, ids: list[UUID]) -> None:
    """Raise `Pending` for the first export that a data set lacks. This runs again after each, so it is two queries."""
    current = dict(owner.compositions.filter(id__in=ids).values_list("id", "current"))
    if current.keys() != set(ids):
        raise Http404
    stored = set(Export.objects.filter(revision__in=current.values()).values_list("revision", "format"))
    for revision in filter(None, current.values()):
        for format in ("jpg", "coco"):
            if (revision, format) not in stored:
                exported(Revision.objects.get(id=revision), format).close()


def _write_dataset(revisions: dict[str, Revision], file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        sets = []
        for name, revision in revisions.items():
            with exported(revision, "jpg") as picture, exported(revision, "coco") as labels:
                archive.writestr(f"images/{name}", picture.read())
                sets.append((name, labels.read()))
        archive.writestr("annotations.json", coco.merge(sets))


@router.get("/compositions/{uuid:id}/revisions/{int:number}.jpg", url_name="preview")
def preview(request: Request, id: UUID, number: int) -> FileResponse:
    """A revision, at the size of a screen."""
    return private(previewed(revision_of(request, id, number)))


@router.get("/compositions/{uuid:id}/backgrounds/{int:number}.jpg", url_name="background")
def background(request: Request, id: UUID, number: int) -> FileResponse:
    """A photo without the added people, at the size of a screen."""
    return private(get_object_or_404(owned(request.auth, id).backgrounds.exclude(small=""), id=number).small.open("rb"))


@router.get("/compositions/{uuid:id}/people/{int:number}.png")
def sprite(request: Request, id: UUID, number: int) -> FileResponse:
    """A person's cut-out, flipped and coloured as in the picture."""
    document = revision_of(request, id).document
    for person in document.people:
        if person.id == number:
            return _png(to_bytes(tinted(person, thumbnail(read_cutout(person.cutout), _SPRITE), document.style)))
    raise Http404


@router.get("/compositions/{uuid:id}/erasures/{int:number}.png")
def patch(request: Request, id: UUID, number: int) -> FileResponse:
    """What is painted over a person who was erased."""
    for erasure in revision_of(request, id).document.erasures:
        if erasure.id == number:
            return _png(thumbnail(read_cutout(erasure.patch), _SPRITE))
    raise Http404


@router.get("/compositions/{uuid:id}/masks/{name}.png")
def mask(request: Request, id: UUID, name: int | Literal["allowed", "forbidden"]) -> FileResponse:
    """A painted zone, or the object with this id: opaque inside, over the whole photo."""
    document = revision_of(request, id).document
    masks = {"allowed": document.allowed, "forbidden": document.forbidden} | {o.id: o.mask for o in document.occluders}
    if not (found := masks.get(name)):
        raise Http404
    return _black(shrink(found.grid(), PREVIEW_SIDE))


@router.get("/compositions/{uuid:id}/crowds.png")
def crowds(request: Request, id: UUID) -> FileResponse:
    """The areas that were painted for crowds, over the whole photo: the denser, the more opaque."""
    document = revision_of(request, id).document
    size = size_within(document.size, PREVIEW_SIDE)
    alpha = np.zeros(size[::-1], np.uint8)
    for area in document.areas:
        alpha[resize(area.mask.grid(), size) > 127] = round(255 * area.density**0.25)
    return _black(alpha)


@router.get("/compositions/{uuid:id}/ground.png")
def ground(request: Request, id: UUID) -> FileResponse:
    """Where the photo has ground, as a translucent layer over it."""
    return _png(heatmap(map_ground(context_for(revision_of(request, id)).scene)))


def _black(alpha: Array) -> FileResponse:
    return _png(np.dstack([np.zeros_like(alpha), alpha]))


def _png(pixels: Array) -> FileResponse:
    return served(png(pixels), "image/png")
