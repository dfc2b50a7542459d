"""The scene network's outputs for a photo, as it gave them. `prediction` corrects them by what is known."""

import math

from compositor.analysis.scene import Arrays, Scene
from compositor.core.camera import FULL_FRAME
from compositor.networks import weights


def estimate(scene: Scene) -> Arrays:
    """An array for each field of `scene_network.Outputs`, with probabilities for logits. Maps span the photo."""
    return scene.once("scene", weights.SCENE.version, lambda: scene.networks.scene(scene.patches))


def stated_focal(scene: Scene) -> float | None:
    """The focal length that the user or else EXIF gives, in photo heights."""
    focal = scene.known.focal / FULL_FRAME if scene.known.focal else scene.focal_length
    return focal and focal * max(scene.size) / scene.size[1]


def likely_focal(scene: Scene) -> float:
    """The stated focal length, or else the network's, in photo heights."""
    return stated_focal(scene) or math.exp(estimate(scene)["log_focal"])
