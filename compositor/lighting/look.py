"""Matches a person's colour, sharpness and grain to the place where they stand."""

import math

import numpy as np

from compositor.analysis.light_features import body_samples, cast_of, statistics, surroundings, toning
from compositor.analysis.scene import Scene
from compositor.analysis.sun import sunlit
from compositor.analysis.surfaces import grounds_around
from compositor.analysis.texture import edge_width
from compositor.core.document import Colour, Look
from compositor.core.geometry import Array, Box, Size
from compositor.lighting.harmonize import harmonize
from compositor.people.tags import Tags
from compositor.render.colour import luma, recolour

_MOST_GRAIN = 0.012
"""In a photo with no calm part, texture is measured as grain."""


def matched_look(scene: Scene, box: Box, tags: Tags, source_height: int, cutout: Array) -> Look:
    """For a person in `box` of the view. `cutout` is RGBA, and may be a small copy of one `source_height` px tall."""
    box = _moved_into_view(box, scene.size)
    enlargement = scene.to_photo.box(box).height / source_height
    missing = _missing_blur(scene, box, tags, enlargement)
    return Look(
        colour=_colour(scene, box, tags, cutout),
        blur=round(math.sqrt(missing), 2) if missing > 0.3**2 else 0,
        # In the cut-out's own pixels. Beyond the cap, its JPEG blocks would show.
        sharpen=round(min(max(-2 * missing / max(enlargement, 1) ** 2, 0), 0.7), 2),
        # Resampling averages away the cut-out's own grain, except near its own size.
        grain=min(scene.grain, _MOST_GRAIN) * min(0.5 + abs(math.log2(enlargement)), 1),
        sunlit=sunlit(scene, box),
    )


def _moved_into_view(box: Box, size: Size) -> Box:
    """Someone whose feet are beyond the frame is lit as at the nearest place inside it."""
    x, y = np.clip(box.foot, 1, np.subtract(size, 1)).tolist()
    return box if (x, y) == box.foot else Box.standing((x, y), box.width, box.height)


def _colour(scene: Scene, box: Box, tags: Tags, cutout: Array) -> Colour:
    source = tags.surroundings
    body = body_samples(cutout[..., :3], cutout[..., 3] > 200 / 255 * cutout[..., 3].max())
    place = surroundings(scene.view, box)
    colour = harmonize(statistics(body), place, None if source is None else np.array(source))
    if source is not None:
        # Indoors a photo's overall colour is mostly that of its lamps, and the walls throw the rest on people too.
        indoors = grounds_around(scene, box)["floor"]
        before = cast_of(np.array(source)) if tags.light == "indoor" else 1
        lamps = (cast_of(place) / before) ** (0.4 * indoors)
        colour = colour.but(gain=tuple((lamps * colour.gain).tolist()))
    colour = _no_blacker_than(box.padded(box.height, box.height / 2).crop(scene.view), body[0], colour)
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


def _missing_blur(scene: Scene, box: Box, tags: Tags, enlargement: float) -> float:
    """The variance to add for the person's edges to be as soft as the photo's at their depth; negative if too soft."""
    level = Box(0, box.y1 - 0.4 * box.height, scene.size[0], box.y1 + 8)
    # Shrinking the photo to the view left edges this wide, however crisp they were.
    wanted = max(edge_width(level.crop(scene.view)) ** 2 - 0.5**2, 0) * scene.to_photo.sy**2
    return max(wanted, 0.45**2) - (tags.edge_width * enlargement) ** 2
