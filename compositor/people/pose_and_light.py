"""Two tags that can be told better with more than the cut-out: pose with annotated joints, and light with the photo."""

from functools import cache

import numpy as np
from scipy.special import logit

from compositor.analysis.scene import Scene
from compositor.analysis.sun import sunlit, sunniness
from compositor.analysis.surfaces import grounds_around
from compositor.core.geometry import Array, Box, Transform, size_of
from compositor.core.skeleton import ANKLES, HIPS, KNEES, Skeleton
from compositor.networks import weights
from compositor.people.evidence import posture
from compositor.people.probes import probabilities
from compositor.people.tags import CHOICES

_BRIGHTNESS = slice(7)
"""Of the tag `colours`."""


def likeliest(tag: str, inputs: list[Array]) -> str:
    """The `pose` from `pose_inputs`, or the `light` from `light_inputs`."""
    return CHOICES[tag][probabilities(_shipped()[tag], *inputs).argmax()]


def pose_inputs(look: Array, person: Skeleton) -> list[Array]:
    """`look` is `Appearance.features`, and `person` has a frame."""
    joints = person.keypoints[:, :2] / person.box.height
    shins, thighs = (np.ptp(joints[lower] - joints[upper], axis=0) for lower, upper in ((ANKLES, KNEES), (KNEES, HIPS)))
    across, down = person.stride / person.box.height
    sideways = person.facing in {"left", "right"}
    gait = [sideways, sideways * across, (not sideways) * down, *shins, thighs[0]]
    return [look, np.clip([*posture(person), *gait, person.box.width / person.box.height], -1, 1)]


def light_inputs(scene: Scene, box: Box, colours: list[float], lit_from: float) -> list[Array]:
    """For someone in this box of the view, with their measured tags."""
    patches = scene.patches.astype(np.float32)
    body = Transform.between(scene.size, size_of(patches)).box(box).crop(patches)
    sun, floor = logit((np.array([sunniness(scene), grounds_around(scene, box)["floor"]]) + 0.01) / 1.02)
    return [
        patches.mean((0, 1)),
        body.mean((0, 1)),
        np.array([sun, sunniness(scene) * sunlit(scene, box), floor]),
        np.array([*colours[_BRIGHTNESS], abs(lit_from)]),
    ]


@cache
def _shipped() -> dict[str, Array]:
    return weights.POSE_AND_LIGHT.read()[0]
