"""Builds the starter pool's manifest from the candidates that the review kept."""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from compositor.assets import ASSETS
from compositor.cutout.matting import knn_matte
from compositor.geometry import Array, Box, Transform
from compositor.licences import Licence
from compositor.networks.bundle import Networks
from compositor.photo import Photo
from compositor.render.colour import luma
from compositor.render.light_features import surroundings, toning
from compositor.render.texture import edge_width
from compositor.scene import Scene
from compositor.training.coco import ANKLES, SHOULDERS, CocoPhoto, Instance
from compositor.training.erased import Erased, erase_all
from compositor.training.rulers import standing_height
from compositor.training.starter_candidates import Mattes, candidates
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import Entry, Manifest
from compositor.who.tags import Tags

REVIEW = ASSETS / "labels" / "starter_review.json"
"""Model-labelled: whom the review of contact sheets kept, and the tags that only looking can give."""
_SECURE_HOST = "https://s3.amazonaws.com/images.cocodataset.org/"


def build(photos: list[CocoPhoto], cache: Path, manifest: Manifest) -> None:
    review = json.loads(REVIEW.read_bytes())
    kept = [
        Erased(photo, person, cache / "erased") for photo, person in candidates(photos) if photo.key(person) in review
    ]
    erase_all(kept)
    networks, refined = Networks(), Mattes(cache / "mattes")
    entries, mattes = [], {}
    embeddings: dict[str, dict[str, Array]] = defaultdict(dict)
    for erased in tqdm(kept, "Matting and describing"):
        photo, person = erased.photo, erased.person
        key, pixels, alpha = photo.key(person), photo.pixels(), refined.of(photo, person)
        box = Box.around(alpha > 8)
        mattes[key] = {"soft": box.crop(alpha), "knn": box.crop(_knn(pixels, alpha, box))}
        scenes = {False: Scene.of(Photo(pixels), networks), True: Scene.of(Photo(erased.pixels()), networks)}
        for descriptor in DESCRIPTORS:
            scene = scenes[descriptor.from_erased]
            embeddings[descriptor.name][key] = descriptor.describe(scene, scene.to_photo.inverse.box(box))
        measured = _measure(pixels, alpha, box, person, review[key]["pose"])
        entries.append(
            _entry(photo, key, box, Tags(**review[key], **measured, monochrome=toning(scenes[False]) is not None))
        )
    manifest.write(entries, mattes, embeddings)


def _knn(pixels: Array, alpha: Array, box: Box) -> Array:
    window, matte = box.padded(6, 6), np.zeros_like(alpha)
    window.crop(matte)[:] = knn_matte(window.crop(pixels), window.crop(alpha) > 127)
    return matte


def _measure(pixels: Array, alpha: Array, box: Box, person: Instance, pose: str) -> dict[str, Any]:
    inside = box.crop(alpha) > 200
    grey = luma(box.crop(pixels))
    on_right = inside & (inside.cumsum(1) > inside.sum(1, keepdims=True) / 2)
    right, left = grey[on_right].mean(), grey[inside & ~on_right].mean()
    standing = standing_height(person) if pose == "action" else None
    # `standing_height` is never less than the box, so it misses arms above the head.
    shoulders = person.keypoints[SHOULDERS]
    above_shoulders = shoulders[shoulders[:, 2] > 0, 1].mean() - box.y0
    raised = max(above_shoulders - 0.24 * box.height, 0) if pose == "action" else 0
    body = cv2.dilate(alpha, np.ones((7, 7))) > 0
    return {
        "stature": round(float(box.height / ((standing or box.height) - raised)), 3),
        "rear_foot": round(float(np.ptp(person.keypoints[ANKLES, 1]) / box.height), 3),
        "lit_from": round(float((right - left) / (right + left)), 3),
        "edge_width": round(edge_width(box.crop(pixels), box.crop(body)), 2),
        "keypoints": [
            (*(round(v, 4) for v in Transform.into(box, (1, 1)).point((x, y))), int(seen)) if seen else (0, 0, 0)
            for x, y, seen in person.keypoints
        ],
        "surroundings": [round(value, 3) for value in surroundings(pixels, box, body).tolist()],
    }


def _entry(photo: CocoPhoto, key: str, box: Box, tags: Tags) -> Entry:
    licence = Licence.from_url(photo.licence_url)
    assert licence, "`candidates` lets only known licences through."
    flickr_id = photo.flickr_url.rpartition("/")[2].partition("_")[0]
    return Entry(
        key=key,
        photo_id=photo.id,
        url=re.sub("^https?://images.cocodataset.org/", _SECURE_HOST, photo.coco_url),
        sha256=hashlib.sha256(photo.path.read_bytes()).hexdigest(),
        photo_size=photo.size,
        licence=licence,
        source=f"https://www.flickr.com/photo.gne?id={flickr_id}",
        box=box,
        tags=tags,
    )
