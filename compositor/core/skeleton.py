"""What COCO's 17 keypoints tell about a person."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from compositor.core.document import Keypoints
from compositor.core.geometry import Array, Box, Transform

JOINTS = 17
NOSE, EYES, EARS = [0], [1, 2], [3, 4]
SHOULDERS, HIPS, KNEES, ANKLES = [5, 6], [11, 12], [13, 14], [15, 16]
MIRRORED = [0, *(index + 1 if index % 2 else index - 1 for index in range(1, JOINTS))]

_SKELETON_SHARE = 0.74
"""Shoulder to ankle along the bones, as a share of an upright person's box: the median in `train`."""


@dataclass(frozen=True, eq=False)
class Skeleton:
    box: Box
    keypoints: Array
    """(17, 3): x, y, and 0 for unlabelled, 1 for hidden, 2 for visible."""

    @staticmethod
    def within(box: Box, keypoints: Keypoints) -> "Skeleton":
        return Skeleton(box, np.array(keypoints) * (box.width, box.height, 1) + (box.x0, box.y0, 0))

    def relative_to(self, box: Box) -> Keypoints:
        inward = Transform.into(box, (1, 1))
        joints = ((*inward.point((x, y)), int(seen)) for x, y, seen in self.keypoints)
        return tuple((round(x, 4), round(y, 4), seen) if seen else (0, 0, 0) for x, y, seen in joints)

    @property
    def is_whole(self) -> bool:
        """Whether the annotators saw both ankles, a knee and a shoulder."""
        seen = self.keypoints[:, 2] == 2
        return bool(seen[ANKLES].all() and seen[KNEES].any() and seen[SHOULDERS].any())

    @property
    def has_frame(self) -> bool:
        """Whether the shoulders, hips, knees and ankles are all labelled."""
        return bool(self.keypoints[SHOULDERS + HIPS + KNEES + ANKLES, 2].all())

    @property
    def _steps(self) -> Array:
        """(3, 2, 2): trunk, thigh and shin, on each side."""
        return np.diff([self.keypoints[pair, :2] for pair in (SHOULDERS, HIPS, KNEES, ANKLES)], axis=0)

    @property
    def is_upright(self) -> bool:
        """Whether this is a whole person whose box is as tall as they are: trunk and legs near vertical."""
        if not (self.is_whole and self.has_frame):
            return False
        steps = self._steps
        drop, length = steps[..., 1].sum(0).max(), np.linalg.norm(steps, axis=-1).sum(0).mean()
        thigh = steps[1, :, 1].max()
        return bool(drop > 0.95 * length and thigh > 0.24 * drop and 0.66 < drop / self.box.height < 0.85)

    @property
    def standing_height(self) -> float | None:
        """How tall this person would be if they stood up straight, in pixels, where their joints can tell."""
        if self.is_upright:
            return self.box.height
        if not self.has_frame:
            return None
        bones = np.linalg.norm(self._steps, axis=-1)
        return max(float(bones[0].mean() + bones[1:].sum(0).max()) / _SKELETON_SHARE, self.box.height)

    def stature(self, box: Box) -> float:
        """The height of their cut-out's box over their standing height."""
        shoulders = self.keypoints[SHOULDERS]
        if not shoulders[:, 2].any():
            return 1
        # `standing_height` is never less than the box, so it misses arms above the head.
        raised = max(shoulders[shoulders[:, 2] > 0, 1].mean() - box.y0 - 0.24 * box.height, 0)
        return float(box.height / max((self.standing_height or box.height) - raised, box.height / 2))

    @property
    def stride(self) -> Array:
        """How far apart the ankles are, across and down."""
        return np.ptp(self.keypoints[ANKLES, :2], axis=0)

    @property
    def pose(self) -> Literal["standing", "walking", "action"]:
        across, down = self.stride / self.box.height
        if not self.is_upright:
            return "action"
        return "walking" if down > 0.05 or (across > 0.17 and self.facing in {"left", "right"}) else "standing"

    @property
    def facing(self) -> Literal["front", "back", "left", "right"]:
        x, seen = self.keypoints[:, 0], self.keypoints[:, 2] > 0
        breadth = (x[SHOULDERS[0]] - x[SHOULDERS[1]]) / max(float(np.linalg.norm(self._steps[0], axis=-1).mean()), 1e-6)
        face = [joint for joint in NOSE + EYES if seen[joint]]
        if abs(breadth) > 0.38 or not face:
            return "front" if breadth > 0 else "back"
        behind = [joint for joint in EARS if seen[joint]] or SHOULDERS
        return "left" if x[face].mean() < x[behind].mean() else "right"
