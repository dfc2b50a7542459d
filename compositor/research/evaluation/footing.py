"""Where each method puts three people in untouched photos."""

import json
from collections import defaultdict

import numpy as np
from tqdm import tqdm

from compositor.assets import ASSETS
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Box
from compositor.core.spots import Sampling
from compositor.methods import METHODS
from compositor.research.evaluation.data import PLACERS, EvaluationData, seed_for
from compositor.research.evaluation.statistics import Estimate, Samples, estimate_with_interval

PEOPLE = 3
_STOOD_ON = {"person", "skis", "snowboard", "skateboard", "surfboard"}
_HIDDEN_SHARE = 0.1
"""One box hides another if they share more than this much of the smaller. By eye."""


def measure(data: EvaluationData) -> dict[str, dict[str, Estimate | None]]:
    """By method: feet inside objects, people drawn over nearer things, and photos without ground left empty."""
    groundless = set(json.loads((ASSETS / "labels" / "val_without_ground.json").read_bytes()))
    samples: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    for photo in tqdm(data.val, "Placing people"):
        objects = _objects(photo)
        placed = {"true": [person.box for person in photo.people if person.is_upright]}
        with data.scene(photo.id, photo.pixels) as scene:
            for name in PLACERS:
                spots = METHODS[name].place(scene, PEOPLE, Sampling(seed_for(name, photo.id))).spots
                placed[name] = [scene.to_photo.box(spot.box) for spot in spots]
        for name, boxes in placed.items():
            samples["feet_in_objects"][name] += [
                (photo.id, Box(*box.foot, *box.foot).padded(0.5, 0.5).crop(objects).any()) for box in boxes
            ]
            if name != "true":
                samples["over_nearer_things"][name] += [
                    (photo.id, _hides_something_nearer(photo, box)) for box in boxes
                ]
                if photo.id in groundless:
                    samples["nobody_without_ground"][name].append((photo.id, not boxes))
    return {
        key: {name: estimate_with_interval(rows, np.mean) for name, rows in methods.items()}
        for key, methods in samples.items()
    }


def _objects(photo: CocoPhoto) -> Array:
    """(H, W) bool: the annotated objects that nobody stands on, by outline where there is one and else by box."""
    masks = [photo.mask(i) for i in photo.instances if i.category not in _STOOD_ON and not i.crowd]
    return np.any([np.zeros(photo.size[::-1], bool), *masks], axis=0)


def _hides_something_nearer(photo: CocoPhoto, box: Box) -> bool:
    nearer = [other.box for other in photo.instances if not other.crowd and other.box.y1 > box.y1]
    return any(box.overlap(other) > _HIDDEN_SHARE * min(box.area, other.area) for other in nearer)
