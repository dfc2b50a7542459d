"""The scene network's outputs for a photo, stored with its scene."""

import numpy as np

from compositor.analysis.scene import Arrays, Scene
from compositor.core.geometry import Array
from compositor.networks.classes import TRAITS


def prediction(scene: Scene) -> Arrays:
    """An array for each field of `scene_network.Outputs`, with probabilities for logits. Maps span the photo."""
    return scene.derived("scene", lambda: scene.networks.scene(scene.patches))


def trait(scene: Scene, name: str) -> Array:
    """(rows, columns): the probability of one of TRAITS."""
    return np.ascontiguousarray(prediction(scene)["traits"][..., TRAITS.index(name)])
