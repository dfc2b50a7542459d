"""One short step of an import: at most one person is cut out, described and saved."""

import io
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from compositor.analysis.scene import Scene
from compositor.core.coco import mask_of
from compositor.core.document import Credit
from compositor.core.geometry import Array, Box, size_of
from compositor.core.photo import Photo, PhotoError, decode, flatten, to_srgb
from compositor.core.skeleton import Skeleton
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import MIN_HEIGHT, Cut, CutError
from compositor.people.detection import is_ready_made, outline, people_in
from compositor.people.matting import matted
from compositor.people.refine import refine
from compositor.people.screening import reviewed
from compositor.who import archive
from webapp import locks
from webapp.accounts.limits import check_storage
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import intake
from webapp.pool.duplicates import objection
from webapp.pool.files import source_for, stored_cut
from webapp.pool.models import Item, Segment, Tombstone
from webapp.pool.tasks import embedding
from webapp.pool.tasks.describing import described
from webapp.storage import NewFiles, delete_later

MAX_PEOPLE = 30
"""From one photo."""


@dataclass
class ImportedPerson:
    key: str
    cut: Cut
    credit: Credit
    fields: dict[str, Any]
    vectors: dict[str, Any]
    sha256: str = ""
    photo: Array | None = None
    jpg: bytes = b""
    knn: Array | None = None


def step(job: Job, networks: Networks, files: NewFiles) -> None:
    row = Item.objects.filter(job=job, done=False)
    item, imported = row.select_related("batch__owner").first(), None
    if item:
        if item.batch.owner:
            check_storage(item.batch.owner)
        with item.file.open("rb") as file:
            content = io.BytesIO(file.read())
        try:
            imported = _archived(item, content) if _is_archived(item) else _next_in(item, decode(content), networks)
        except PhotoError as error:
            item.people = []
            item.skipped.append(str(error))
        except CutError as error:
            item.skipped.append(str(error))
    with queue.finishing(job):
        if item and row.select_for_update().exists():
            if imported:
                _save(item, imported, files)
            item.job, item.skipped = None, list(dict.fromkeys(item.skipped))
            if item.people:
                item.job = queue.enqueue([intake.new_job()], job.lane, first=True)[0]
            else:
                delete_later(item.file.name)
                item.file, item.done = "", True
            item.save()


def _next_in(item: Item, photo: Photo, networks: Networks) -> ImportedPerson | None:
    if item.people is None and is_ready_made(photo):
        return _ready_made(item, photo, networks)
    pixels = to_srgb(flatten(photo), photo.profile)
    scene = Scene.of(Photo(pixels), networks)
    if item.people is None:
        item.people = _plan(item, people_in(scene))
    while item.people:
        person = item.people.pop(0)
        key, box = (None if item.batch.owner else person.get("key")) or _new_key(), Box(*person["box"])
        if reason := objection(item.batch.owner_id, key, item.sha256, box):
            item.skipped.append(reason)
        elif tuple(person.get("size", photo.size)) != photo.size:
            raise PhotoError("The photo is not of the size that its annotations give.")
        else:
            return _cut_from(item, key, person, pixels, scene)
    return None


def _plan(item: Item, boxes: list[Box]) -> list[dict[str, Any]]:
    large = [box for box in boxes if box.height >= MIN_HEIGHT]
    if not boxes:
        item.skipped.append("Nobody was found in it.")
    if small := len(boxes) - len(large):
        item.skipped.append(f"People under {MIN_HEIGHT} pixels tall were left out: {small}.")
    if len(large) > MAX_PEOPLE:
        item.skipped.append(f"Only the largest {MAX_PEOPLE} people were taken.")
    return [{"box": list(box)} for box in large[:MAX_PEOPLE]]


def _cut_from(item: Item, key: str, person: dict[str, Any], pixels: Array, scene: Scene) -> ImportedPerson:
    box, networks = Box(*person["box"]), scene.networks
    skeleton = Skeleton(box, np.array(person["keypoints"])) if person.get("keypoints") else None
    if shape := person.get("segmentation"):
        found = refine(
            networks.sam, pixels, box, mask_of(shape, box, size_of(pixels)), skeleton.keypoints if skeleton else None
        )
    else:
        found = outline(networks, pixels, box)
    cut = matted(pixels, *found)
    look = appearance(networks, cut.rgba)
    fields: dict[str, Any] = described(cut, look, pixels, scene, skeleton) | {"source_side": max(size_of(pixels))}
    fields["tags"] |= reviewed().get(key, {})
    if item.batch.owner and "truncated" in fields["flags"]:
        fields["status"] = Segment.Status.REJECTED
        item.skipped.append("Someone who is not whole was set aside. Restore them if you want them cast.")
    vectors = {APPEARANCE: look.vector} | embedding.in_scene(scene, cut, embedding.current())
    return ImportedPerson(key, cut, _credit(item), fields, vectors, item.sha256, pixels)


def _ready_made(item: Item, photo: Photo, networks: Networks) -> ImportedPerson:
    cut = Cut.trimmed(Box(0, 0, *photo.size), photo.rgba)
    if len(cut.rgba) < MIN_HEIGHT:
        raise CutError(f"The cut-out is under {MIN_HEIGHT} pixels tall.")
    look = appearance(networks, cut.rgba)
    fields = described(cut, look, None, None, None)
    lender = embedding.lender_for(look.vector, fields["tags"]["activity"])
    fields["source_side"] = round(len(cut.rgba) * (lender.source_side / lender.height if lender else 2))
    return ImportedPerson(
        _new_key(), cut, _credit(item), fields, {APPEARANCE: look.vector} | embedding.borrowed(lender)
    )


def _is_archived(item: Item) -> bool:
    return str(item.file.name).endswith(archive.SUFFIX)


def _archived(item: Item, content: io.BytesIO) -> ImportedPerson | None:
    record, mattes, jpg = archive.unpack(content)
    marks, details = record.marks, record.details
    if details is None:
        if item.batch.owner is None and not Segment.objects.filter(key=marks.key).exists():
            Tombstone.objects.get_or_create(key=marks.key, defaults=marks.model_dump() | {"by": item.batch.by})
            raise CutError("This person was purged from that pool, and is now barred from this one.")
        raise CutError("This person was purged from that pool. If they are in this one, purge them here too.")
    cut = Cut(marks.corners or Box(0, 0, *size_of(mattes["soft"])), mattes["soft"])
    photo = decode(io.BytesIO(jpg)).pixels if jpg else None
    if photo is not None and cut.box.margin(size_of(photo)) < 0:
        raise PhotoError("Its box lies outside its photo.")
    fields = details.model_dump(
        mode="json", exclude={"credit", "embeddings"} | ({"status"} if item.batch.owner else set())
    )
    vectors = {name: vector for name, vector in details.embeddings.items() if name in embedding.current()}
    key = _new_key() if item.batch.owner else marks.key
    return ImportedPerson(key, cut, details.credit, fields, vectors, marks.photo_sha256, photo, jpg, mattes.get("knn"))


def _save(item: Item, new: ImportedPerson, files: NewFiles) -> None:
    owner = item.batch.owner_id
    locks.lock(f"people of {owner}")
    if reason := objection(
        owner, new.key, new.sha256, new.cut.box, new.cut.rgba, item.batch if _is_archived(item) else None
    ):
        item.skipped.append(reason)
        return
    usual = {"status": Segment.Status.APPROVED if owner else Segment.Status.PENDING, "silhouette": False}
    stored = stored_cut(new.key, new.cut, new.knn)
    files.extend(stored["cutouts"].values())
    segment = Segment.objects.create(
        key=new.key,
        owner_id=owner,
        batch=item.batch,
        photo=None if new.photo is None else source_for(owner, new.sha256, new.photo, files, new.jpg),
        photo_sha256=new.sha256,
        **usual | new.credit.model_dump() | stored | new.fields,
    )
    embedding.store(segment, new.vectors)
    item.added += 1
    if len(new.vectors) < len(embedding.current()):
        embedding.queue_segments([segment.pk])


def _credit(item: Item) -> Credit:
    return Credit(**item.credit or item.batch.credit)


def _new_key() -> str:
    return f"p-{secrets.token_hex(8)}"
