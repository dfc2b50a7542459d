"""What the ground head tells apart."""

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, Transform, size_of
from compositor.networks import weights
from compositor.networks.classes import GROUNDS, SURFACES

PAVEMENT, ROAD, OBSTACLE, PERSON, RAILS = map(SURFACES.index, ("pavement", "road", "obstacle", "person", "rails"))


def surfaces(scene: Scene) -> Array:
    """(rows, columns, len(SURFACES)) probabilities, on DINOv2's grid."""
    stored = scene.once("surfaces", weights.GROUND.version, lambda: {"p": scene.networks.surfaces(scene.patches)})
    return stored["p"]


def ground_of(chances: Array) -> Array:
    """The probability of any kind of ground."""
    return chances[..., : len(GROUNDS)].sum(-1).clip(0, 1)


def grounds_around(scene: Scene, box: Box) -> dict[str, float]:
    """The share of each kind of ground around the feet of someone in this box."""
    chances = surfaces(scene)[..., : len(GROUNDS)]
    around = Box(*box.foot, *box.foot).padded(box.height, box.height / 3)
    kinds = Transform.between(scene.size, size_of(chances)).box(around).crop(chances).sum((0, 1)) + 1e-6
    return dict(zip(GROUNDS, (kinds / kinds.sum()).tolist(), strict=True))
