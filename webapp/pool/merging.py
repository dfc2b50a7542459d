"""Carries what an archive's curators decided over to a person whom the common pool has already."""

from typing import Any

import numpy as np

from compositor.core.geometry import Box
from compositor.people.cut import Cut
from compositor.who.archive import CURATED_TAGS, Details, Marks, Status, Unpacked
from webapp.pool import curation
from webapp.pool.duplicates import ALREADY_HERE
from webapp.pool.files import read_cutout, stored_cut
from webapp.pool.models import Segment

_SHOWN_AS = {"cutouts": "mask", "foot": "foot point", "seat": "seat point"}
_POINTS = {"foot", "seat"}


def merge(segment: Segment, person: Unpacked, by: str) -> str:
    """Apply the archive's curation to a locked segment. Where both pools' curators changed a thing, this one's stays.

    Returns what was done, for the import's report.
    """
    marks = person.record.marks
    details = person.record.details
    assert details, "A tombstone is not merged."
    theirs = details.credit.model_dump(mode="json") | details.tags.model_dump(mode="json", include=set(CURATED_TAGS))
    theirs["status"] = details.status.value
    ours = curation.curated_values(segment)
    differing = {name for name, value in theirs.items() if value != ours[name]}
    # Boxes, and so masks and points, mean the same only in the same photo.
    same_photo = marks.photo_sha256 == segment.photo_sha256 and (marks.photo_sha256 or marks.key == segment.key)
    if same_photo and not details.silhouette and _mask_differs(segment, person):
        differing.add("cutouts")

    wanted = differing & _curated_in(details)
    taken = wanted - segment.curated.keys()
    if not same_photo or ("cutouts" in differing and "cutouts" not in taken):
        taken -= _POINTS

    fields: dict[str, Any] = {"tags": dict(segment.tags)}
    if "cutouts" in taken:
        fields = _with_mask(segment, person, marks, details)
    for name in taken - {"cutouts"}:
        if name in CURATED_TAGS:
            fields["tags"][name] = theirs[name]
        else:
            fields[name] = theirs[name]
    if same_photo:
        earlier = marks.model_dump(mode="json")["earlier_cuts"]
        segment.earlier_cuts += [cut for cut in earlier if cut not in segment.cuts]
    curation.change_by_import(segment, fields, by)

    report = ALREADY_HERE.format(segment.key)
    if taken:
        report += f" Taken from the archive: {_listed(taken)}."
    if kept := wanted - taken:
        report += f" Different in the archive, and kept as it is here: {_listed(kept)}."
    return report


def _curated_in(details: Details) -> set[str]:
    """The names of what the archive's curators decided. Where it does not say, that may be anything."""
    names = set(curation.CURATED if details.curated is None else details.curated)
    if details.status is Status.PENDING and details.curated is None:
        names.discard("status")
    return names


def _mask_differs(segment: Segment, person: Unpacked) -> bool:
    if segment.corners and person.record.marks.corners != Box(*segment.corners):
        return True
    return not np.array_equal(read_cutout(segment.cutouts["soft"])[..., 3], person.mattes["soft"][..., 3])


def _with_mask(segment: Segment, person: Unpacked, marks: Marks, details: Details) -> dict[str, Any]:
    """The fields that give a segment the archive's cut-out, with the tags that are measured in its box."""
    fields = stored_cut(segment.key, Cut(marks.corners or segment.box, person.mattes["soft"]), person.mattes.get("knn"))
    fields["size"] += segment.size
    in_box = {"keypoints", "parts"} | (_POINTS - segment.curated.keys())
    fields["tags"] = segment.tags | details.tags.model_dump(mode="json", include=in_box)
    return fields | {"quality": details.quality, "flags": details.flags, "silhouette": False}


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(_SHOWN_AS.get(name, name) for name in names))
