"""Builds the starter pool's manifest from the people whom the review kept."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter
from tqdm import tqdm

from compositor.assets import ASSETS
from compositor.core.coco import CocoPhoto, Instance
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import Cut
from compositor.people.keypoints import DONORS, transfer
from compositor.people.measure import foot_point, from_skeleton, measure, rear_foot
from compositor.people.parsing import parse
from compositor.people.regions import perceptual_hash
from compositor.people.screening import reviewed
from compositor.people.tags import Companions, Tags
from compositor.research.training.starter_context import Contexts
from compositor.research.training.starter_mattes import Corrections, Mattes
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import Entry, Manifest
from compositor.who.sources import COCO, SOURCES, Source

_LABELS = ASSETS / "labels"


class Chosen(NamedTuple):
    key: str
    source: Source
    photo: CocoPhoto
    person: Instance


class Made(NamedTuple):
    entry: Entry
    rgba: Array
    mattes: dict[str, Array]
    embeddings: dict[str, Array]


def build(photos: list[CocoPhoto], cache: Path, manifest: Manifest) -> None:
    """Matte, tag and embed the reviewed people of COCO's `photos`, and of the other sources beside that folder.

    They are written to `manifest`. `cache` keeps the slow steps.
    """
    maker = Maker(cache, Manifest(ASSETS / "starter"))
    people = [maker.make(chosen) for chosen in tqdm(_chosen(photos), "Matting and describing")]
    write([with_keypoints(person, people) for person in people], manifest)


def _chosen(coco: list[CocoPhoto]) -> list[Chosen]:
    chosen = []
    for source in SOURCES.values():
        if folder := source.folder(coco[0].path.parents[1]):
            for photo in coco if source is COCO else source.read(folder):
                for person in photo.people:
                    key = source.name + photo.key(person).removeprefix(COCO.name)
                    if key in reviewed() and photo.licence in source.licences:
                        chosen.append(Chosen(key, source, photo, person))
    return chosen


class Maker:
    """Makes one person at a time.

    Someone in the `shipped` manifest keeps their mattes, and so the cut-out that users already have, unless the
    review corrects their outline.
    """

    def __init__(self, cache: Path, shipped: Manifest) -> None:
        self.networks = Networks()
        self.mattes = Mattes(cache / "mattes")
        self.contexts = Contexts(cache / "contexts", self.networks)
        outlines = (_LABELS / "starter_outlines.json").read_bytes()
        self.corrections = TypeAdapter(dict[str, Corrections]).validate_json(outlines)
        self.shipped = shipped
        self.kept = {entry.key: entry for entry in shipped.entries if entry.key not in self.corrections}
        current = {descriptor.name for descriptor in DESCRIPTORS} & set(shipped.descriptors)
        self.vectors = {name: shipped.embeddings(name) for name in current}

    def alpha(self, chosen: Chosen) -> Array:
        """(H, W) uint8, over the whole photo."""
        if entry := self.kept.get(chosen.key):
            alpha = np.zeros(chosen.photo.size[::-1], np.uint8)
            entry.box.crop(alpha)[:] = self.shipped.mattes(entry)["soft"]
            return alpha
        return self.mattes.of(chosen.photo, chosen.person, self.corrections.get(chosen.key, Corrections()))

    def make(self, chosen: Chosen) -> Made:
        key, source, photo, _ = chosen
        pixels, alpha = photo.pixels(), self.alpha(chosen)
        box = self.kept[key].box if key in self.kept else Box.around(alpha > 8)
        if key in self.kept and len(self.vectors) == len(DESCRIPTORS):
            embeddings = {name: vectors[key] for name, vectors in self.vectors.items()}
            mattes = self.shipped.mattes(self.kept[key])
        else:
            embeddings = self.contexts.of(pixels, alpha, box)
            mattes = {"soft": box.crop(alpha), "knn": embeddings.pop("knn")}
        cut = Cut(box, np.dstack([box.crop(pixels), mattes["soft"]]))
        embeddings[APPEARANCE] = appearance(self.networks, cut.rgba).vector
        entry = Entry(
            key=key,
            collection=source.name,
            photo_id=photo.id,
            url=source.url_of(photo),
            sha256=hashlib.sha256(photo.path.read_bytes()).hexdigest(),
            photo_hash=None if source.exact else perceptual_hash(pixels),
            photo_size=photo.size,
            licence=photo.licence,
            source=source.credit(photo),
            box=box,
            tags=tags_of(chosen, cut, pixels).but(parts=parse(self.networks, cut.rgba)),
        )
        return Made(entry, cut.rgba, mattes, embeddings)


def tags_of(chosen: Chosen, cut: Cut, pixels: Array) -> Tags:
    """What can be measured, overruled by the review."""
    review = reviewed()[chosen.key]
    person = chosen.person
    tags: dict[str, Any] = measure(cut, pixels) | {"stature": 1}
    if person.keypoints.any():
        tags |= from_skeleton(person, cut.box, review["pose"])
    if not person.is_whole:
        tags["rear_foot"] = rear_foot(cut.rgba[..., 3])
    tags["foot"] = foot_point(cut.rgba[..., 3])
    if review.get("carries") in {"umbrella", "luggage", "bicycle", "dog", "pram"}:
        # These reach above the head or stand on the ground, so the person's own box gives their size and place.
        body = Box(person.box.x0, cut.box.y0, person.box.x1, person.box.y1).snapped(chosen.photo.size)
        own = np.zeros(pixels.shape[:2], np.uint8)
        cut.box.crop(own)[:] = cut.rgba[..., 3]
        x = body.x0 + foot_point(body.crop(own))[0] * body.width
        y = min((person.box.y1 - cut.box.y0) / cut.box.height, 1)
        tags["foot"] = (round((x - cut.box.x0) / cut.box.width, 3), round(y, 3))
        tags["stature"] = round(tags["stature"] * cut.box.height / person.box.height, 3)
    return Tags(**tags | review)


def with_keypoints(person: Made, everyone: list[Made]) -> Made:
    """Gives someone without annotated keypoints those of the annotated people who look most like them."""
    tags = person.entry.tags
    if tags.keypoints:
        return person
    donors = [
        other
        for other in everyone
        if other.entry.tags.keypoints and (other.entry.tags.pose == "sitting") == (tags.pose == "sitting")
    ]
    donors.sort(key=lambda other: -float(other.embeddings[APPEARANCE] @ person.embeddings[APPEARANCE]))
    joints = transfer(person.rgba, [(donor.rgba, donor.entry.tags.keypoints) for donor in donors[:DONORS]])
    return person._replace(entry=person.entry.but(tags=tags.but(keypoints=joints, estimated=bool(joints))))


def write(people: list[Made], manifest: Manifest) -> None:
    entries = {person.entry.key: person.entry for person in people}
    for group in json.loads((_LABELS / "starter_companions.json").read_bytes()):
        if set(group) <= set(entries):
            entries |= {entry.key: entry for entry in as_companions([entries[key] for key in group])}
    embeddings: dict[str, dict[str, Array]] = defaultdict(dict)
    for person in people:
        for descriptor, vector in person.embeddings.items():
            embeddings[descriptor][person.entry.key] = vector
    mattes = {person.entry.key: person.mattes for person in people}
    manifest.write(sorted(entries.values(), key=_loading_order), mattes, embeddings)
    rejected = json.loads((_LABELS / "starter_rejected.json").read_bytes())
    withdrawn = [key for key, verdict in rejected.items() if verdict.get("released")]
    write_whole(manifest.folder / "withdrawn.json", json.dumps(withdrawn, indent=0).encode())


def as_companions(group: list[Entry]) -> list[Entry]:
    """People of one photo, each tagged with their place and height relative to the first."""
    feet = [np.add(e.box[:2], np.multiply(e.tags.foot, (e.box.width, e.box.height))) for e in group]
    heights = [entry.box.height / entry.tags.stature for entry in group]
    tagged = []
    for entry, foot, height in zip(group, feet, heights, strict=True):
        offset = ((foot - feet[0]) / heights[0]).round(3).tolist()
        companions = Companions(group=group[0].key, offset=offset, height=round(height / heights[0], 3))
        tagged.append(entry.but(tags=entry.tags.but(companions=companions)))
    return tagged


def _loading_order(entry: Entry) -> tuple[bool, bytes]:
    """Ordinary passers-by first, mixed, since a first start serves as soon as the first few are loaded."""
    tags = entry.tags
    ordinary = tags.activity == "everyday" and tags.pose in {"standing", "walking"} and not tags.posed
    return not ordinary, hashlib.sha256(entry.sha256.encode()).digest()
