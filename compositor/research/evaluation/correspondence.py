"""Keypoint transfer between people in `val`: by each matcher, and what the pool can use it for."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array, Box
from compositor.core.skeleton import Skeleton
from compositor.correspondence.matching import MATCHERS, match
from compositor.people import tagger
from compositor.people.appearance import appearance
from compositor.people.detection import ranked_mask
from compositor.people.keypoints import DONORS, Aligned, carried, transfer
from compositor.people.measure import from_skeleton, rear_foot
from compositor.people.screening import candidates, reviewed
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Samples, Table, estimate_with_interval, ratio_of_sums
from compositor.research.training.tagger import cutouts, labels_of

PAIRS = 100
LABELS = ("no labels", "true masks", "ranked masks")
_CANVAS = (64, 128)
_SHOWN = 3
"""How many pairs the report illustrates."""
_PCK_RADIUS = 0.1
"""A joint is right within this fraction of the box's size: the usual threshold of PCK."""


@dataclass
class Transfer:
    samples: dict[str, dict[str, Samples]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    warps: list[dict[str, Array]] = field(default_factory=list)

    @classmethod
    def measure(cls, data: EvaluationData) -> "Transfer":
        """PCK: the share of the joints visible in both that land within 0.1 of the longer side of the box."""
        people = [(o, p) for o in data.val for p in o.people if p.outlined and p.is_whole and p.box.height >= 100]
        pairs = [(a, b) for a in people for b in people if a[0] is not b[0]]
        chosen = np.random.default_rng(0).permutation(len(pairs))[: min(PAIRS, data.limit or PAIRS)]
        result = cls()
        aligned = cache(partial(_aligned, data))
        for number, (first, second) in enumerate(tqdm([pairs[index] for index in chosen], "Matching people")):
            target, target_ranked = aligned(*first)
            source, source_ranked = aligned(*second)
            labels = [None, (target.inside, source.inside), (target_ranked.inside, source_ranked.inside)]
            result._score("box alignment", LABELS[0], first, second, np.zeros((*_CANVAS[::-1], 2)))
            shown = {"target": target.pixels, "source": source.pixels}
            for matcher in MATCHERS:
                for name, given in zip(LABELS, labels, strict=True):
                    found = match(matcher, target.pixels, source.pixels, given)
                    result._score(matcher, name, first, second, found.flow)
                    shown[f"{matcher}\n{name}"] = found.warp(source.pixels)
            if number < _SHOWN:
                result.warps.append(shown)
        return result

    def figures(self) -> Table:
        return {
            m: {name: estimate_with_interval(rows, ratio_of_sums) for name, rows in by.items()}
            for m, by in self.samples.items()
        }

    def _score(
        self,
        matcher: str,
        labels: str,
        first: tuple[CocoPhoto, Instance],
        second: tuple[CocoPhoto, Instance],
        flow: Array,
    ) -> None:
        start, end = (np.array(person.relative_to(person.box)) for _, person in (first, second))
        both = (start[:, 2] == 2) & (end[:, 2] == 2)
        sides = np.array([second[1].box.width, second[1].box.height])
        misses = np.linalg.norm((carried(start[both, :2], flow) - end[both, :2]) * sides, axis=1)
        self.samples[matcher][labels].append((first[0].id, ((misses <= _PCK_RADIUS * sides.max()).sum(), both.sum())))


def _aligned(data: EvaluationData, photo: CocoPhoto, person: Instance) -> tuple[Aligned, Aligned]:
    """The person on the canvas, with COCO's mask and with the ranker's."""
    pixels = photo.pixels()
    path = data.cache / "ranked" / f"{photo.key(person)}-{data.ranker_version}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, ranked_mask(data.networks, pixels, person.box))
    true, ranked = (Aligned.of(pixels, mask, person.box, _CANVAS) for mask in (photo.mask(person), np.load(path)))
    return true, ranked


def uses(data: EvaluationData) -> Table:
    """Each tag of the whole people in `val`, from their cut-out alone and from the starter pool's keypoints."""
    pooled = {photo for photo, person in candidates(data.train[: data.limit]) if photo.key(person) in reviewed()}
    donors = [
        (rgba, person.relative_to(box))
        for photo in sorted(pooled, key=lambda photo: photo.id)
        for person, box, rgba in cutouts(photo)
        if photo.key(person) in reviewed()
    ]
    if not donors:
        return {}
    looks = np.array([appearance(data.networks, rgba).vector for rgba, _ in donors])
    samples: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    for photo in tqdm(data.val, "Tagging people"):
        for person, box, rgba in cutouts(photo):
            look = appearance(data.networks, rgba)
            true = labels_of(photo, person)
            probed = {name: tagger.CLASSES[name][p.argmax()] for name, p in tagger.chances(look.features).items()}
            for name in true:
                samples[f"{name}: share right"]["without keypoints"].append((photo.id, probed[name] == true[name]))
            if "pose" in true and box.height > 1.25 * box.width:
                joints = transfer(rgba, [donors[i] for i in np.argsort(-looks @ look.vector)[:DONORS]])
                for key, way, value in _compared(person, Skeleton.within(box, joints), box, rgba, probed["pose"]):
                    samples[key][way].append((photo.id, value))
    return {
        key: {way: estimate_with_interval(rows, np.mean) for way, rows in ways.items()} for key, ways in samples.items()
    }


def _compared(true: Skeleton, guess: Skeleton, box: Box, rgba: Array, pose: str) -> list[tuple[str, str, float]]:
    """Rows of a measure, the way that it was estimated, and its value for this person."""
    real = from_skeleton(true, box, true.pose)
    estimate = from_skeleton(guess, box, pose)
    seen = (true.keypoints[:, 2] == 2) & (guess.keypoints[:, 2] > 0)
    near = np.linalg.norm((true.keypoints - guess.keypoints)[seen, :2], axis=1) <= _PCK_RADIUS * box.height
    return [
        ("joints: PCK", "with keypoints", near.mean()),
        ("pose: share right", "with keypoints", guess.pose == true.pose),
        ("facing: share right", "with keypoints", guess.facing == true.facing),
        ("standing height: error", "without keypoints", abs(1 - real["stature"])),
        ("standing height: error", "with keypoints", abs(estimate["stature"] - real["stature"])),
        ("rear foot: error", "without keypoints", abs(rear_foot(rgba[..., 3]) - real["rear_foot"])),
        ("rear foot: error", "with keypoints", abs(estimate["rear_foot"] - real["rear_foot"])),
    ]
