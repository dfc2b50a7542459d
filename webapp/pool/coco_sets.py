"""Turns COCO-format sets into arrivals for an import."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compositor.core.coco import CocoPhoto, Instance, read_captions, read_set
from compositor.core.document import Credit
from compositor.core.licences import Licence
from compositor.people.screening import screen
from webapp.pool.intake import Arrival


def from_folder(file: Path, folder: Path, fallback: Credit) -> Iterator[Arrival]:
    """Each photo that has people, with those who may enter the pool, or else the reason that none may."""
    photos = read_set(file, folder)
    captions = read_captions(file)
    has_keypoints = any(person.keypoints.any() for photo in photos for person in photo.people)
    for photo in photos:
        if not photo.people:
            continue
        people, reason = screen(photo, captions[photo.id], has_keypoints)
        if not photo.path.resolve().is_relative_to(folder.resolve()) and not photo.path.is_symlink():
            reason = "Its file name leads out of the folder."
        size = photo.path.stat().st_size if not reason and photo.path.is_file() else 0
        plans = [planned(photo, person) for person in people]
        yield Arrival(photo.path.name, size, photo.path.read_bytes, reason, plans, credit_of(photo, fallback))


def credit_of(photo: CocoPhoto, fallback: Credit) -> Credit:
    licence = fallback.licence if photo.licence is Licence.UNKNOWN else photo.licence
    return fallback.but(source=photo.source or fallback.source, licence=licence)


def planned(photo: CocoPhoto, person: Instance) -> dict[str, Any]:
    """What an import needs to cut a person out, as JSON."""
    return {
        # Another set's ids are not COCO's, and would clash with them.
        "key": photo.key(person) if "cocodataset.org/" in photo.coco_url else None,
        "size": photo.size,
        "box": list(person.box),
        "keypoints": person.keypoints.tolist() if person.keypoints.any() else None,
        "segmentation": person.segmentation,
    }
