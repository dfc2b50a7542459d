"""Thirty masks for the person near a detector's box (Sevilmis and Kimia, 2016, supplement, section 2).

SAM prompted with points stands in for MCG, and SAM prompted with boxes for CPMC. Each gives five proposals by each of
three strategies: its own score, for a wrong or loose box; recall of the box, for a box on a part; and Jaccard with
the box, for a tight one.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from compositor.analysis.surfaces import PERSON
from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.core.masks import stability

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

EACH = 5
"""Proposals for each kind of prompt and each strategy."""
# The shipped ranker learned from proposals and features made with the numbers in this file.
# After changing one, train it again.
_SAM_SIDE = 448
"""About the longer side, in pixels, at which SAM sees the image."""
_POINTS = 5
_SECOND_TRIES = 3
"""How many of the first masks have their own box tried as a prompt."""
_DISTINCT_IOU = 0.8
_SHAPE = (4, 6)
"""The size of the thumbnail of a mask among its features."""


@dataclass(frozen=True)
class Proposals:
    logits: Array
    """(N, h, w), spanning the image that was looked at. The first is SAM's own choice for the box as given."""
    features: Array
    """(N, features), for the ranker."""


def window_around(box: Box, size: Size) -> Box:
    """The part of a photo in which to look, with room for a person of whom the box holds only half."""
    side = max(box.height, box.width)
    return box.padded(max(0.7 * side - box.width / 2, 0.4 * box.width), 1.05 * side - box.height / 2).snapped(size)


class Proposer:
    """Embeds an (H, W, 3) uint8 image once, and then proposes masks for any box in it."""

    def __init__(self, networks: "Networks", image: Array) -> None:
        self.sam = networks.sam
        self.sam.look_at(image, _SAM_SIDE)
        self.size = size_of(image)
        self.grid: Size = size_of(self.sam.current.features[0][0])
        self.to_grid = Transform.between(self.size, self.grid)
        self.person = resize(networks.surfaces(networks.dino(image))[..., PERSON].copy(), self.grid)

    def around(self, box: Box) -> Proposals:
        """Thirty proposals for a box in the image's pixels."""
        x0, y0, x1, y1 = box
        reach = 0.8 * box.height
        boxes = [box, box.grown(0.72), Box(x0, y0, x1, y1 + reach), Box(x0, y0 - reach, x1, y1)]
        by_point = self._prompt(None, self._points(box)[:, None])
        by_box = self._prompt(np.clip(boxes, 0, self.size * 2), None)
        retried = self._prompt(
            self._likely_boxes(*(np.concatenate(both) for both in zip(by_point, by_box, strict=True))), None
        )
        logits, scores = (np.concatenate(parts) for parts in zip(by_box, retried, by_point, strict=True))
        prompt_kind = np.repeat([0, 1, 2], [len(by_box[1]), len(retried[1]), len(by_point[1])])

        target = self.to_grid.box(box)
        outlines = [Box.around(mask) for mask in logits]
        recall = np.array([outline.overlap(target) / target.area for outline in outlines])
        jaccard = np.array([outline.iou(target) for outline in outlines])
        chosen = [int(scores[:3].argmax())]
        for members in (prompt_kind < 2, prompt_kind == 2):
            for ranking in (jaccard, recall * scores, scores):
                fresh = [int(i) for i in np.argsort(-ranking) if members[i] and i not in chosen]
                chosen += fresh[: EACH - len(chosen) % EACH]
        known = np.column_stack(
            [scores, recall, jaccard, np.eye(3)[prompt_kind], np.eye(3)[np.arange(len(scores)) % 3]]
        )
        described = self._describe(logits[chosen], scores[chosen], target)
        return Proposals(logits[chosen], np.hstack([known[chosen], described]).astype(np.float32))

    def _prompt(self, boxes: Array | None, points: Array | None) -> tuple[Array, Array]:
        """(N, h, w) logits and (N,) scores, three for each prompt."""
        logits, scores = self.sam.propose(boxes, points)
        return logits.reshape(-1, *logits.shape[2:]), scores.ravel()

    def _points(self, box: Box) -> Array:
        """The box's middle, and places near it that look like the inside of a person."""
        target = self.to_grid.box(box)
        rows, columns = np.ogrid[: self.grid[1], : self.grid[0]]

        def near(x: float, y: float, radius: float) -> Array:
            return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / radius**2)

        side = max(target.height, target.width, 1)
        priority = (cv2.GaussianBlur(self.person, (0, 0), 2.5) + 0.01) * near(*target.centre, 1.3 * side)
        points = [box.centre]
        for _ in range(_POINTS - 1):
            y, x = np.unravel_index(priority.argmax(), priority.shape)
            points.append(self.to_grid.inverse.point((x + 0.5, y + 0.5)))
            priority = priority * (1 - near(float(x), float(y), 0.22 * side))
        return np.array(points)

    def _likely_boxes(self, logits: Array, scores: Array) -> Array:
        """The boxes of the few distinct masks that look most like a whole person, to prompt with."""
        masks = logits > 0
        shared = np.where(masks, self.person, 0).sum((1, 2))
        likeness = shared / (masks.sum((1, 2)) + 1) * np.sqrt(shared) * scores.clip(0) ** 2
        boxes: list[Box] = []
        for index in np.argsort(-likeness):
            outline = self.to_grid.inverse.box(Box.around(masks[index]))
            if len(boxes) < _SECOND_TRIES and all(outline.iou(other) < _DISTINCT_IOU for other in boxes):
                boxes.append(outline)
        return np.array(boxes)

    def _describe(self, logits: Array, scores: Array, target: Box) -> Array:
        """(N, features): how much of each mask looks like a person, how it agrees with the rest, and its shape."""
        masks = logits > 0
        flat = masks.reshape(len(masks), -1).astype(np.float32)
        shared = flat @ flat.T
        areas = flat.sum(1) + 1e-3
        overlaps = shared / (areas[:, None] + areas - shared)
        purity = flat @ self.person.ravel() / areas
        votes = (scores.clip(0) * purity) ** 2 + 1e-6
        agreement = [m @ votes / votes.sum() for m in (overlaps, overlaps**6, shared / areas, shared / areas[:, None])]
        own = np.array([self._describe_one(one, target) for one in logits])
        return np.column_stack([purity, *agreement, own])

    def _describe_one(self, logits: Array, target: Box) -> list[float]:
        mask = (logits > 0).astype(np.uint8)
        if not mask.any():
            mask[0, 0] = 1
        box = Box.around(mask)
        area = float(mask.sum())
        pieces = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA]
        ring = cv2.dilate(mask, np.ones((13, 13))) > cv2.dilate(mask, np.ones((5, 5)))
        missed = np.where(ring, self.person, 0)
        found = float(np.where(mask, self.person, 0).sum())
        above, below = (Box(box.x0, y - 5, box.x1, y + 5).crop(missed).sum() / box.width / 4 for y in (box.y0, box.y1))
        return [
            *(stability(logits, step) for step in (0.5, 1, 3)),
            pieces.max() / area,
            np.log(len(pieces)),
            area / box.area,
            np.log(box.height / box.width),
            np.log(box.height / target.height),
            np.log(box.width / target.width),
            abs(box.centre[0] - target.centre[0]) / target.width,
            abs(box.centre[1] - target.centre[1]) / target.height,
            np.abs(np.subtract(box, target)).max() / target.height,
            box.overlap(target) / box.area,
            target.crop(mask).sum() / area,
            target.crop(mask).sum() / target.area,
            float(box.margin(self.grid) < 1),
            cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3))).sum() / np.sqrt(area) / 10,
            missed.sum() / max(ring.sum(), 1),
            above,
            below,
            found / (box.grown(1.3).crop(self.person).sum() + 1e-3),
            found / (self.person.sum() + 1e-3),
            mask[self.person < 0.1].sum() / area,
            *resize(box.crop(mask).astype(np.float32), _SHAPE).ravel(),
        ]
