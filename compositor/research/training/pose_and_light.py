"""Trains the probes for pose and light, on the starter pool's model-labelled tags."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from compositor.analysis.scene import Scene
from compositor.core.coco import CocoError
from compositor.core.geometry import Array
from compositor.core.photo import Photo
from compositor.core.skeleton import Skeleton
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.people.appearance import appearance
from compositor.people.pose_and_light import light_inputs, pose_inputs
from compositor.people.probes import probabilities
from compositor.people.tags import CHOICES
from compositor.research.training.probes import FOLDS, fit_probe, held_out
from compositor.who.manifest import Entry, Manifest
from compositor.who.sources import COCO, SOURCES

# Chosen by cross-validation.
_BLOCKS = {"pose": (1, 0.5), "light": (1, 1, 0.5, 0.3)}
_PENALTY = 0.15


class Example(NamedTuple):
    tag: str
    entry: Entry
    inputs: list[Array]


def examples(coco: Path, manifest: Manifest) -> Iterator[Example]:
    """Of the people whose photos are in the COCO folder, or beside it."""
    networks = Networks()
    folders = {source: folder for source in SOURCES.values() if (folder := source.folder(coco))}
    photos = {(source.name, photo.id): photo for source, folder in folders.items() for photo in source.read(folder)}
    for entry in tqdm(manifest.entries, "Describing people"):
        if photo := photos.get((entry.collection, entry.photo_id)):
            tags = entry.tags
            pixels = photo.pixels()
            scene = Scene.of(Photo(pixels), networks)
            box = scene.to_photo.inverse.box(entry.box)
            if tags.colours:
                yield Example("light", entry, light_inputs(scene, box, tags.colours, tags.lit_from))
            if person := annotated(entry):
                look = appearance(networks, np.dstack([entry.box.crop(pixels), manifest.mattes(entry)["soft"]]))
                yield Example("pose", entry, pose_inputs(look.features, person))


def annotated(entry: Entry) -> Skeleton | None:
    """Their skeleton, if annotators gave it a frame."""
    if entry.tags.estimated or not entry.tags.keypoints:
        return None
    person = Skeleton.within(entry.box, entry.tags.keypoints)
    return person if person.has_frame else None


def fit(tag: str, found: list[Example]) -> tuple[Array, float]:
    """The probe, and the share that it gets right on photos that it did not see."""
    photos = np.array([one.entry.sha256 for one in found])
    if len(set(photos)) < FOLDS:
        raise CocoError("Too few of the starter pool's photos are here.")
    blocks = [np.array(block) for block in zip(*(one.inputs for one in found), strict=True)]
    true = np.array([CHOICES[tag].index(getattr(one.entry.tags, tag)) for one in found])
    probe = partial(fit_probe, weights=_BLOCKS[tag], classes=len(CHOICES[tag]), penalty=_PENALTY)
    chances = held_out(
        photos, lambda known: probabilities(probe([b[known] for b in blocks], true=true[known]), *blocks)
    )
    return probe(blocks, true=true), float((chances.argmax(1) == true).mean())


def train(found: list[Example], weights: Weights) -> None:
    probes = {}
    for tag in _BLOCKS:
        own = [one for one in found if one.tag == tag]
        probes[tag], right = fit(tag, own)
        print(f"Cross-validated by photo, {tag} is right for {right:.1%} of {len(own)} people.")
    weights.write(probes, {one.entry.photo_id for one in found if one.entry.collection == COCO.name})
