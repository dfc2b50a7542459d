"""The scene network's outputs for a photo, with its surfaces corrected by a known ground mask or depth pass."""

import numpy as np

from compositor.analysis.estimate import estimate
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.survey import grid_of, survey
from compositor.core.geometry import Array, resize
from compositor.networks.classes import GROUNDS, SURFACES, TRAITS

_FALLBACKS = [SURFACES.index("pavement"), SURFACES.index("obstacle")]
"""What a cell is if it is known to be ground, or known not to be, and the network says only the opposite."""
_FALLBACK_WEIGHT = 0.05


def prediction(scene: Scene) -> Arrays:
    """An array for each field of `scene_network.Outputs`, with probabilities for logits. Maps span the photo."""
    if scene.known.ground or scene.known.depth:
        return scene.in_memory("prediction", lambda: _corrected(scene))
    return estimate(scene)


def trait(scene: Scene, name: str) -> Array:
    """(rows, columns): the probability of one of TRAITS."""
    return np.ascontiguousarray(prediction(scene)["traits"][..., TRAITS.index(name)])


def _corrected(scene: Scene) -> Arrays:
    """On the finer grid of the ground's maps. The network still says which kind of ground, or of other thing, it is."""
    found = estimate(scene)
    grid = grid_of(scene)
    maps = {name: resize(found[name].astype(np.float32), grid) for name in ("surfaces", "traits", "scale")}
    if measured := survey(scene):
        ground = measured.floor
    else:
        assert scene.known.ground
        ground = resize(scene.known.ground.grid(), grid) / np.float32(255)
    maps["surfaces"][..., _FALLBACKS] += _FALLBACK_WEIGHT
    for kinds, total in zip(np.split(maps["surfaces"], [len(GROUNDS)], -1), (ground, 1 - ground), strict=True):
        kinds *= (total / kinds.sum(-1))[..., None]
    return found | maps
