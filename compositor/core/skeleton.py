"""What COCO's 17 keypoints tell about a person."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from compositor.core.document import Keypoints
from compositor.core.geometry import Array, Box, Transform

JOINTS = 17
NOSE = [0]
EYES = [1, 2]
EARS = [3, 4]
SHOULDERS = [5, 6]
WRISTS = [9, 10]
HIPS = [11, 12]
KNEES = [13, 14]
ANKLES = [15, 16]
MIRRORED = [0, *(index + 1 if index % 2 else index - 1 for index in range(1, JOINTS))]

_SKELETON_SHARE = 0.74
"""Shoulder to ankle along the bones, as a share of an upright person's box: the median in `train`."""
# The rest are rules of thumb, with no measurement behind them. A drop is the height from shoulder to ankle.
_MIN_DROP_PER_BONE_LENGTH = 0.95
_MIN_THIGH_PER_DROP = 0.24
_DROP_PER_BOX_HEIGHT = (0.66, 0.85)
_HEAD_SHARE = 0.24
"""The most of a box's height that lies above the shoulders, unless an arm is raised."""
_WALKING_STRIDE_DOWN = 0.05
_WALKING_STRIDE_ACROSS = 0.17
"""Between the ankles, in heights of the box."""
_FRONTAL_BREADTH = 0.38
"""Between the shoulders, in lengths of the trunk."""


@dataclass(frozen=True, eq=False)
class Skeleton:
    box: Box
    keypoints: Array
    """(17, 3): x, y, and 0 for unlabelled, 1 for hidden, 2 for visible."""

    @staticmethod
    def within(box: Box, keypoints: Keypoints) -> "Skeleton":
        """From keypoints given as fractions of `box`."""
        return Skeleton(box, np.array(keypoints) * (box.width, box.height, 1) + (box.x0, box.y0, 0))

    def relative_to(self, box: Box) -> Keypoints:
        """The keypoints as fractions of `box`."""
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
    def _bones(self) -> Array:
        """(3, 2, 2): the trunk, thigh and shin, on the left and the right, as x and y from top to bottom."""
        return np.diff([self.keypoints[pair, :2] for pair in (SHOULDERS, HIPS, KNEES, ANKLES)], axis=0)

    @property
    def is_upright(self) -> bool:
        """Whether this is a whole person whose box is as tall as they are: trunk and legs near vertical."""
        if not (self.is_whole and self.has_frame):
            return False
        bones = self._bones
        drop = bones[..., 1].sum(0).max()
        length = np.linalg.norm(bones, axis=-1).sum(0).mean()
        thigh = bones[1, :, 1].max()
        return bool(
            drop > _MIN_DROP_PER_BONE_LENGTH * length
            and thigh > _MIN_THIGH_PER_DROP * drop
            and _DROP_PER_BOX_HEIGHT[0] < drop / self.box.height < _DROP_PER_BOX_HEIGHT[1]
        )

    @property
    def standing_height(self) -> float | None:
        """How tall this person would be if they stood up straight, in pixels, where their joints can tell."""
        if self.is_upright:
            return self.box.height
        if not self.has_frame:
            return None
        bones = np.linalg.norm(self._bones, axis=-1)
        return max(float(bones[0].mean() + bones[1:].sum(0).max()) / _SKELETON_SHARE, self.box.height)

    def stature(self, box: Box) -> float:
        """The height of their cut-out's box over their standing height."""
        shoulders = self.keypoints[SHOULDERS]
        if not shoulders[:, 2].any():
            return 1
        # `standing_height` is never less than the box, so it misses arms above the head.
        raised = max(shoulders[shoulders[:, 2] > 0, 1].mean() - box.y0 - _HEAD_SHARE * box.height, 0)
        return float(box.height / max((self.standing_height or box.height) - raised, box.height / 2))

    @property
    def stride(self) -> Array:
        """(2,): how far apart the ankles are, across and down, in pixels."""
        return np.ptp(self.keypoints[ANKLES, :2], axis=0)

    @property
    def pose(self) -> Literal["standing", "walking", "action"]:
        across, down = self.stride / self.box.height
        if not self.is_upright:
            return "action"
        strides_sideways = across > _WALKING_STRIDE_ACROSS and self.facing in {"left", "right"}
        return "walking" if down > _WALKING_STRIDE_DOWN or strides_sideways else "standing"

    @property
    def facing(self) -> Literal["front", "back", "left", "right"]:
        x = self.keypoints[:, 0]
        seen = self.keypoints[:, 2] > 0
        breadth = (x[SHOULDERS[0]] - x[SHOULDERS[1]]) / max(float(np.linalg.norm(self._bones[0], axis=-1).mean()), 1e-6)
        face = [joint for joint in NOSE + EYES if seen[joint]]
        if abs(breadth) > _FRONTAL_BREADTH or not face:
            return "front" if breadth > 0 else "back"
        behind = [joint for joint in EARS if seen[joint]] or SHOULDERS
        return "left" if x[face].mean() < x[behind].mean() else "right"
