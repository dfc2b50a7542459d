"""Settles how each person will be drawn, and pins the result in the document."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from compositor.document import Colour, Light, Look, Person
from compositor.geometry import Array, Box
from compositor.render.colour import luma, recolour
from compositor.render.daylight import light_of
from compositor.render.harmonize import harmonize
from compositor.render.light_features import body_samples, cast_of, statistics, surroundings, toning
from compositor.render.sun import sunlit
from compositor.render.texture import edge_width
from compositor.scene import Scene
from compositor.where.surfaces import grounds_around
from compositor.who.casting import Role
from compositor.who.pool import Pool

_MOST_GRAIN = 0.012
"""In a photo with no calm part, texture is measured as grain."""


@dataclass(frozen=True)
class Finish:
    matte: str
    light: Callable[[Scene], Light | None]
    look: Callable[[Scene, Role, Array], Look]

    def person(self, scene: Scene, role: Role, pool: Pool, id: int) -> Person:
        candidate, box = role.candidate, scene.to_photo.box(role.box)
        return Person(
            id=id,
            segment=candidate.segment,
            cutout=candidate.cutouts[self.matte],
            credit=candidate.credit,
            keypoints=candidate.tags.keypoints,
            estimated=candidate.tags.estimated,
            foot=box.foot,
            anchor=candidate.tags.foot,
            height=box.height,
            aspect=candidate.size[0] / candidate.size[1],
            stature=candidate.tags.stature,
            flip=role.flip,
            look=self.look_of(scene, role, pool),
        )

    def look_of(self, scene: Scene, role: Role, pool: Pool) -> Look:
        candidate = role.candidate
        return Look() if candidate.silhouette else self.look(scene, role, pool.cutout(candidate.small(self.matte)))


def _matched(scene: Scene, role: Role, cutout: Array) -> Look:
    enlargement = scene.to_photo.box(role.box).height / role.candidate.size[1]
    missing = _missing_blur(scene, role, enlargement)
    return Look(
        colour=_colour(scene, role, cutout),
        blur=round(math.sqrt(missing), 2) if missing > 0.3**2 else 0,
        # In the cut-out's own pixels. Beyond the cap, its JPEG blocks would show.
        sharpen=round(min(max(-2 * missing / max(enlargement, 1) ** 2, 0), 0.7), 2),
        # Resampling averages away the cut-out's own grain, except near its own size.
        grain=min(scene.grain, _MOST_GRAIN) * min(0.5 + abs(math.log2(enlargement)), 1),
        sunlit=sunlit(scene, role.box),
    )


def _colour(scene: Scene, role: Role, cutout: Array) -> Colour:
    source = role.candidate.tags.surroundings
    body = body_samples(cutout[..., :3], cutout[..., 3] > 200 / 255 * cutout[..., 3].max())
    place = surroundings(scene.view, role.box)
    colour = harmonize(statistics(body), place, None if source is None else np.array(source))
    if source is not None:
        # Indoors a photo's overall colour is mostly that of its lamps, and the walls throw the rest on people too.
        indoors = grounds_around(scene, role.box)["floor"]
        before = cast_of(np.array(source)) if role.candidate.tags.light == "indoor" else 1
        lamps = (cast_of(place) / before) ** (0.4 * indoors)
        colour = colour.but(gain=tuple((lamps * colour.gain).tolist()))
    colour = _no_blacker_than(role.box.padded(role.box.height, role.box.height / 2).crop(scene.view), body[0], colour)
    if (tone := toning(scene.view)) is not None:
        gain, lift = tone[0] * luma(np.array(colour.gain)), tone[0] * luma(np.array(colour.lift)) + tone[1]
        return Colour(gain=gain.tolist(), lift=lift.tolist(), gamma=colour.gamma, saturation=0)
    return colour


def _no_blacker_than(nearby: Array, body: Array, colour: Colour) -> Colour:
    """Haze and flare lift everything in one part of a photo, so lift the person's blacks to the blackest nearby."""
    black = np.percentile(nearby[::3, ::3].reshape(-1, 3), 0.5, axis=0) / 255
    own = np.percentile(recolour(body, colour), 3, axis=0)
    # A place with nothing dark in it, such as a snowfield, says nothing of the black level.
    veil = np.clip(black - own, 0, 1) * np.interp(luma(black), [0.16, 0.28], [0.8, 0])
    gain, lift = (1 - veil) * colour.gain, veil + (1 - veil) * colour.lift
    return colour.but(gain=tuple(gain.tolist()), lift=tuple(lift.tolist()))


def _missing_blur(scene: Scene, role: Role, enlargement: float) -> float:
    """The variance to add for the person's edges to be as soft as the photo's at their depth; negative if too soft."""
    box = role.box
    level = Box(0, box.y1 - 0.4 * box.height, scene.size[0], box.y1 + 8)
    # Shrinking the photo to the view left edges this wide, however crisp they were.
    wanted = max(edge_width(level.crop(scene.view)) ** 2 - 0.5**2, 0) * scene.to_photo.sy**2
    return max(wanted, 0.45**2) - (role.candidate.tags.edge_width * enlargement) ** 2


MATCHED = Finish("soft", light_of, _matched)
PASTED = Finish("knn", lambda scene: None, lambda scene, role, cutout: Look())
"""As in the paper: KNN matting, and no relighting or shadow."""
