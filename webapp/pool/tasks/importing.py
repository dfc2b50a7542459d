"""One short step of an import: at most one person is cut out or unpacked, described and saved."""

import io
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import TTLCache, cached

from compositor.analysis.scene import Scene
from compositor.core.coco import mask_of
from compositor.core.document import Credit
from compositor.core.geometry import Array, Box, size_of
from compositor.core.photo import Photo, PhotoError, decode, flatten, to_srgb
from compositor.core.skeleton import Skeleton
from compositor.networks.bundle import Networks
from compositor.people import curator
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import MIN_HEIGHT, Cut, CutError
from compositor.people.detection import is_ready_made, outline, people_in, with_belongings
from compositor.people.evidence import evidence
from compositor.people.fringe import defringed
from compositor.people.matting import matted
from compositor.people.refine import refine
from compositor.people.regions import View
from compositor.who import archive
from webapp import locks
from webapp.accounts.limits import check_storage
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import curation, duplicates, intake
from webapp.pool.duplicates import Newcomer
from webapp.pool.files import photo_marks, source_for, stored_cut
from webapp.pool.merging import merge
from webapp.pool.models import Item, Segment
from webapp.pool.purge import delete_photo, purge_by_marks
from webapp.pool.tasks import embedding
from webapp.pool.tasks.describing import described
from webapp.storage import NewFiles, delete_later

MAX_PEOPLE = 30
"""From one photo."""
_USUAL_PHOTO_SIDE = 2
"""In heights of the person, by eye: for a ready-made cut-out when the pool has nobody to go by."""


@dataclass
class ImportedPerson:
    key: str
    cut: Cut
    credit: Credit
    fields: dict[str, Any]
    """Of their segment."""
    embeddings: dict[str, Any]
    photo_sha256: str = ""
    photo: Array | None = None
    view: View | None = None
    """Of the photo."""
    store_photo: bool = True
    archived: archive.Unpacked | None = None
    approved: bool = False
    """By the automatic curator."""


def step(job: Job, networks: Networks, files: NewFiles) -> None:
    row = Item.objects.filter(job=job, done=False)
    item = row.select_related("batch__owner").first()
    imported = _next_person(item, networks) if item else None
    with queue.finishing(job):
        if item and row.select_for_update().exists():
            if imported:
                _save(item, imported, files)
            item.job = None
            item.skipped = list(dict.fromkeys(item.skipped))
            if item.people:
                item.job = queue.enqueue([intake.new_job()], job.lane, first=True)[0]
            else:
                delete_later(item.file.name)
                item.file = ""
                item.done = True
            item.save()


def _next_person(item: Item, networks: Networks) -> ImportedPerson | None:
    """Takes them off `item.people`, and adds the reason for anybody who is left out to `item.skipped`."""
    if item.batch.owner:
        check_storage(item.batch.owner)
    with item.file.open("rb") as file:
        content = io.BytesIO(file.read())
    try:
        if str(item.file.name).endswith(archive.SUFFIX):
            return _from_archive(item, archive.unpack(content))
        photo = decode(content)
        if item.people is None and is_ready_made(photo):
            return _ready_made(item, photo, networks)
        return _from_photo(item, photo, networks)
    except PhotoError as error:
        item.people = []
        item.skipped.append(str(error))
    except CutError as error:
        item.skipped.append(str(error))
    return None


def _from_photo(item: Item, photo: Photo, networks: Networks) -> ImportedPerson | None:
    pixels = to_srgb(flatten(photo), photo.profile)
    scene, view = _seen(item.sha256, networks, pixels)
    if item.people is None:
        item.people = _plan(item, people_in(scene))
    while item.people:
        person = item.people.pop(0)
        key = _new_key() if item.batch.owner else person.get("key") or _new_key()
        if tuple(person.get("size", photo.size)) != photo.size:
            raise PhotoError("The photo is not of the size that its annotations give.")
        newcomer = Newcomer(key, item.sha256, Box(*person["box"]), view)
        if reason := duplicates.objection(newcomer, item.batch.owner_id):
            item.skipped.append(reason)
        else:
            return _cut_from(item, key, person, pixels, scene, view)
    return None


@cached(TTLCache(4, 60), key=lambda sha256, networks, _: (sha256, networks), lock=threading.Lock())
def _seen(sha256: str, networks: Networks, pixels: Array) -> tuple[Scene, View]:
    """Kept for a while, so that the steps for a photo's several people analyse it once."""
    return Scene.of(Photo(pixels), networks), View.of(pixels)


def _plan(item: Item, boxes: list[Box]) -> list[dict[str, Any]]:
    large = [box for box in boxes if box.height >= MIN_HEIGHT]
    if not boxes:
        item.skipped.append("Nobody was found in it.")
    if small := len(boxes) - len(large):
        item.skipped.append(f"People under {MIN_HEIGHT} pixels tall were left out: {small}.")
    if len(large) > MAX_PEOPLE:
        item.skipped.append(f"Only the largest {MAX_PEOPLE} people were taken.")
    return [{"box": list(box)} for box in large[:MAX_PEOPLE]]


def _cut_from(item: Item, key: str, person: dict[str, Any], pixels: Array, scene: Scene, view: View) -> ImportedPerson:
    box = Box(*person["box"])
    networks = scene.networks
    skeleton = Skeleton(box, np.array(person["keypoints"])) if person.get("keypoints") else None
    if shape := person.get("segmentation"):
        rough = mask_of(shape, box, size_of(pixels))
        found = refine(networks.sam, pixels, box, rough, skeleton.keypoints if skeleton else None)
    else:
        found = outline(networks, pixels, box)
    # The tags need the photo's patches, and matting leaves a core idle for much of its time.
    with ThreadPoolExecutor(1) as other_core:
        other_core.submit(lambda: scene.patches)
        cut = matted(pixels, *(found if shape else with_belongings(scene, pixels, *found)))
    look = appearance(networks, cut.small)
    fields = described(networks, key, cut, look, pixels, scene, skeleton)
    fields["source_side"] = max(size_of(pixels))
    if item.batch.owner and "truncated" in fields["flags"]:
        fields["status"] = Segment.Status.REJECTED
        item.skipped.append("Someone who is not whole was set aside. Restore them if you want them cast.")
    approved = False
    if item.batch.grown and skeleton:
        verdict = curator.judge(evidence(networks, pixels, cut.mask(size_of(pixels)), skeleton))
        fields["flags"] += verdict.concerns
        approved = verdict.approved
    store_photo = person.get("store_photo", True)
    # An owner is waiting to cast them, so the other methods' embeddings are made afterwards, from the stored photo.
    wanted = embedding.for_default_method() if item.batch.owner and store_photo else embedding.current()
    embeddings = {APPEARANCE: look.vector} | embedding.in_scene(scene, cut, wanted)
    return ImportedPerson(
        key, cut, _credit(item), fields, embeddings, item.sha256, pixels, view, store_photo, approved=approved
    )


def _ready_made(item: Item, photo: Photo, networks: Networks) -> ImportedPerson:
    trimmed = Cut.trimmed(Box(0, 0, *photo.size), photo.rgba)
    if len(trimmed.rgba) < MIN_HEIGHT:
        raise CutError(f"The cut-out is under {MIN_HEIGHT} pixels tall.")
    cut = Cut(trimmed.box, defringed(trimmed.rgba))
    key = _new_key()
    look = appearance(networks, cut.small)
    fields = described(networks, key, cut, look, None, None, None)
    similar = embedding.most_similar_with_photo(look.vector, fields["tags"]["activity"])
    photo_side = similar.source_side / similar.height if similar else _USUAL_PHOTO_SIDE
    fields["source_side"] = round(len(cut.rgba) * photo_side)
    embeddings = {APPEARANCE: look.vector} | embedding.scene_embeddings_of(similar)
    return ImportedPerson(key, cut, _credit(item), fields, embeddings)


def _from_archive(item: Item, person: archive.Unpacked) -> ImportedPerson | None:
    marks = person.record.marks
    details = person.record.details
    if details is None:
        item.skipped.append(_apply_tombstone(item, marks))
        return None
    rgba = person.mattes["soft"]
    cut = Cut(marks.corners or Box(0, 0, *size_of(rgba)), rgba)
    photo = decode(io.BytesIO(person.photo)).pixels if person.photo else None
    if photo is not None and cut.box.margin(size_of(photo)) < 0:
        raise PhotoError("Its box lies outside its photo.")

    fields = details.model_dump(mode="json", include={"source_side", "tags", "tags_version", "quality", "flags"})
    fields |= marks.model_dump(mode="json", include={"earlier_cuts", "photo_hash", "region"}, exclude_none=True)
    # Where the archive does not say which tags were curated, any may have been.
    curated = archive.CURATED_TAGS if details.curated is None else details.curated
    fields["curated"] = {name: None for name in curated if name in (*archive.CURATED_TAGS, *archive.CURATED_FIELDS)}
    if item.batch.owner:
        key = _new_key()
    else:
        key = marks.key
        fields["status"] = details.status
    embeddings = {name: vector for name, vector in details.embeddings.items() if name in embedding.current()}
    view = None if photo is None else View.of(photo)
    return ImportedPerson(
        key, cut, details.credit, fields, embeddings, marks.photo_sha256, photo, view, archived=person
    )


def _apply_tombstone(item: Item, marks: archive.Marks) -> str:
    """Returns what was done, for the report. A purge takes its own lock, so this runs before the job saves."""
    if item.batch.owner:
        return "This person was purged from that pool."
    if keys := purge_by_marks(marks, item.batch.by):
        return f"This person was purged from that pool, and so from this one: {', '.join(keys)}."
    return "This person was purged from that pool, and is barred from this one."


def _save(item: Item, new: ImportedPerson, files: NewFiles) -> None:
    owner_id = item.batch.owner_id
    locks.lock(f"people of {owner_id}")
    if reason := _reason_not_to_add(item, new):
        item.skipped.append(reason)
        return
    stored = stored_cut(new.key, new.cut, new.archived.mattes.get("knn") if new.archived else None)
    files.extend(stored["cutouts"].values())
    status = Segment.Status.APPROVED if owner_id else Segment.Status.PENDING
    fields: dict[str, Any] = {"status": status, "silhouette": False}
    fields |= new.credit.model_dump() | stored
    if new.photo is not None and new.view:
        fields |= photo_marks(new.view, new.cut.box)
        if new.store_photo:
            jpg = new.archived.photo if new.archived else b""
            fields["photo"] = source_for(owner_id, new.photo_sha256, new.photo, new.view, files, jpg)
    segment = Segment.objects.create(
        key=new.key, owner_id=owner_id, batch=item.batch, photo_sha256=new.photo_sha256, **fields | new.fields
    )
    if new.approved:
        curation.change_by_import(segment, {"status": Segment.Status.APPROVED}, "the automatic curator")
    embedding.store(segment, new.embeddings)
    item.added += 1
    if len(new.embeddings) < len(embedding.current()):
        embedding.queue_segments([segment.pk], item.batch.lane if owner_id else embedding.LANE)


def _reason_not_to_add(item: Item, new: ImportedPerson) -> str | None:
    """Also acts on it: a purged person's photo is deleted, and an archive's curation is merged into a known person."""
    owner_id = item.batch.owner_id
    details = new.archived.record.details if new.archived else None
    silhouette = details is not None and details.silhouette
    newcomer = Newcomer(new.key, new.photo_sha256, new.cut.box, new.view, None if silhouette else new.cut.small)
    # Someone who is here under the same key was not purged, however like a purged person they look.
    is_here = Segment.objects.filter(owner=owner_id, key=new.key).exists()
    if not is_here and duplicates.is_purged(newcomer):
        if new.photo is not None:
            # They may have been recognised by their cut-out alone, in a crop of their photo that no hash matches.
            delete_photo(owner_id, new.photo_sha256)
            for other in item.people or []:
                other["store_photo"] = False
        return duplicates.PURGED
    if key := duplicates.duplicate_of(newcomer, owner_id, item.batch if new.archived else None):
        if new.archived and owner_id is None:
            return merge(Segment.objects.select_for_update().get(key=key), new.archived, item.batch.by)
        return duplicates.ALREADY_HERE.format(key)
    return "The archive has only a silhouette of this person." if silhouette else None


def _credit(item: Item) -> Credit:
    return Credit(**item.credit or item.batch.credit)


def _new_key() -> str:
    return f"p-{secrets.token_hex(8)}"
