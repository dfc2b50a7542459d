"""Settles how each person will be drawn, and pins the result in the document."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from compositor.document import Colour, Light, Look, Person
from compositor.geometry import Array, Box
from compositor.render import sun
from compositor.render.colour import luma
from compositor.render.harmonize import harmonize
from compositor.render.light_features import body_samples, statistics, surroundings, toning
from compositor.render.texture import edge_width
from compositor.scene import Scene
from compositor.who.casting import Role
from compositor.who.pool import Pool


@dataclass(frozen=True)
class Finish:
    matte: str
    light: Callable[[Scene], Light | None]
    look: Callable[[Scene, Role, Array], Look]

    def person(self, scene: Scene, role: Role, pool: Pool) -> Person:
        candidate, box = role.candidate, scene.to_photo.box(role.box)
        cutout = candidate.cutouts[self.matte]
        return Person(
            segment=candidate.segment,
            cutout=cutout,
            credit=candidate.credit,
            foot=box.foot,
            height=box.height,
            aspect=candidate.size[0] / candidate.size[1],
            flip=role.flip,
            look=Look() if candidate.silhouette else self.look(scene, role, pool.cutout(cutout)),
        )


def _matched(scene: Scene, role: Role, cutout: Array) -> Look:
    enlargement = scene.to_photo.box(role.box).height / len(cutout)
    return Look(
        colour=_colour(scene, role, cutout),
        blur=_blur(scene, role, enlargement),
        # Resampling averages away the cut-out's own grain, except near its own size.
        grain=scene.grain * min(0.5 + abs(math.log2(enlargement)), 1),
        sunlit=sun.sunlit(scene, role.box),
    )


def _colour(scene: Scene, role: Role, cutout: Array) -> Colour:
    source = role.candidate.tags.surroundings
    body = statistics(body_samples(cutout[..., :3], cutout[..., 3] > 200))
    colour = harmonize(body, surroundings(scene.view, role.box), None if source is None else np.array(source))
    if (tone := toning(scene)) is not None:
        gain, lift = tone[0] * luma(np.array(colour.gain)), tone[0] * luma(np.array(colour.lift)) + tone[1]
        return Colour(gain=gain.tolist(), lift=lift.tolist(), gamma=colour.gamma, saturation=0)
    return colour


def _blur(scene: Scene, role: Role, enlargement: float) -> float:
    """What must be added for the person's edges to be as soft as the photo's, at the depth of their feet."""
    box = role.box
    level = Box(0, box.y1 - 0.4 * box.height, scene.size[0], box.y1 + 8)
    # Shrinking the photo to the view left edges this wide, however crisp they were.
    wanted = max(edge_width(level.crop(scene.view)) ** 2 - 0.5**2, 0) * scene.to_photo.sy**2
    missing = max(wanted, 0.55**2) - (role.candidate.tags.edge_width * enlargement) ** 2
    return round(math.sqrt(missing), 2) if missing > 0.3**2 else 0


MATCHED = Finish("soft", sun.light_of, _matched)
PASTED = Finish("knn", lambda scene: None, lambda scene, role, cutout: Look())
"""As in the paper: KNN matting, and no relighting or shadow."""
