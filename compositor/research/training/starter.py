"""Builds the starter pool's manifest from the candidates that the review kept."""

import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from compositor.analysis.scene import Scene
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import Cut
from compositor.people.matting import knn_matte
from compositor.people.measure import from_skeleton, measure
from compositor.people.screening import candidates, reviewed
from compositor.people.tags import Tags
from compositor.research.training.erased import Erased, erase_all
from compositor.research.training.starter_mattes import Mattes
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import Entry, Manifest


def build(photos: list[CocoPhoto], cache: Path, manifest: Manifest) -> None:
    """Matte, tag and embed the photos' reviewed people, and write them to `manifest`. `cache` keeps slow steps."""
    review = reviewed()
    kept = [
        Erased(photo, person, cache / "erased") for photo, person in candidates(photos) if photo.key(person) in review
    ]
    erase_all(kept)
    networks = Networks()
    refined = Mattes(cache / "mattes")
    entries = []
    mattes = {}
    embeddings: dict[str, dict[str, Array]] = defaultdict(dict)
    for erased in tqdm(kept, "Matting and describing"):
        photo = erased.photo
        person = erased.person
        key = photo.key(person)
        pixels = photo.pixels()
        alpha = refined.of(photo, person)
        box = Box.around(alpha > 8)
        mattes[key] = {"soft": box.crop(alpha), "knn": box.crop(_knn(pixels, alpha, box))}
        scenes = {False: Scene.of(Photo(pixels), networks), True: Scene.of(Photo(erased.pixels()), networks)}
        for descriptor in DESCRIPTORS:
            scene = scenes[descriptor.from_erased]
            embeddings[descriptor.name][key] = descriptor.describe(scene, scene.to_photo.inverse.box(box))
        cut = Cut(box, np.dstack([box.crop(pixels), box.crop(alpha)]))
        embeddings[APPEARANCE][key] = appearance(networks, cut.rgba).vector
        measured = measure(cut, pixels) | from_skeleton(person, box, review[key]["pose"])
        entries.append(_entry(photo, key, box, Tags(**review[key], **measured)))
    manifest.write(entries, mattes, embeddings)


def _knn(pixels: Array, alpha: Array, box: Box) -> Array:
    window = box.padded(6, 6)
    matte = np.zeros_like(alpha)
    window.crop(matte)[:] = knn_matte(window.crop(pixels), window.crop(alpha) > 127)
    return matte


def _entry(photo: CocoPhoto, key: str, box: Box, tags: Tags) -> Entry:
    return Entry(
        key=key,
        photo_id=photo.id,
        url=photo.url,
        sha256=hashlib.sha256(photo.path.read_bytes()).hexdigest(),
        photo_size=photo.size,
        licence=photo.licence,
        source=photo.source,
        box=box,
        tags=tags,
    )
