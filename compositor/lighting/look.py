"""Matches a person's colour, sharpness and grain to the place where they stand."""

import math

import cv2
import numpy as np

from compositor.analysis.gloss import gloss_at
from compositor.analysis.light_features import cast_of, surroundings
from compositor.analysis.prediction import trait
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light, sunlit, sunniness
from compositor.analysis.surfaces import grounds_around, surfaces
from compositor.analysis.tone import tone_of
from compositor.core.geometry import Array, Box, Size, Transform, size_of
from compositor.core.light import Colour, Look
from compositor.lighting.detail import matched_detail
from compositor.lighting.harmonize import Harmony, harmonize
from compositor.lighting.own_light import OwnLight, own_light
from compositor.networks.classes import SURFACES
from compositor.people.tags import Tags
from compositor.render.colour import luma, recolour

_MOST_GRAIN = 0.012
"""The most noise that is added, on a scale of 0 to 1. In a photo with no smooth part, texture measures as grain."""
_LEAST_BLUR = 0.3
"""A Gaussian narrower than this many pixels changes nothing."""
_ENLARGED_SHARPEN = 0.4
"""The most sharpening for an enlarged cut-out. With more, its JPEG blocks show. By eye."""
_BACKLIT = 0.2
"""Against the light a person is this much darker, in log units, than the place suggests. Measured in `train`."""
_OWN_LIGHT = 0.6
"""The share of a cut-out's difference between left and right that is taken for light, and not clothes. By eye."""
_CLARITY = (0.2, 0.45)
"""In soft light, and in the sun, whose folds are deeper. This and the next two were chosen by blind ranking."""
_EXPOSURE = 0.93
_SPILL = 0.2
"""The share of the colour around a person, in log units, that they take on."""
_WARMER = np.array([0.35, -0.05, -0.65])
"""A step along the colours of lamps, in log RGB, that keeps the brightness."""
_SMALLEST_RELIEF = 0.1
"""As a share of the photo's height. Smaller people get no relief. In soft light, ratings show no gain from one."""
_ROWS = 96
_FOOTING = {"grass": 0.011, "long grass": 0.03, "sand": 0.005, "snow": 0.013}
"""How deep shoes sink, in heights: 2 cm into a lawn and 5 more into a meadow, 1 cm into sand, 2 into snow. By eye."""


def matched_look(scene: Scene, box: Box, tags: Tags, source_height: int, cutout: Array) -> Look:
    """The look of a person who stands in `box` of the view.

    `cutout` is (h, w, 4) uint8, and may be a small copy. `source_height` is the full cut-out's height in pixels.
    """
    box = _moved_into_view(box, scene.size)
    enlargement = scene.to_photo.box(box).height / source_height
    blur, sharpen = matched_detail(scene, box, cutout)
    # Enlarging has blurred them already, by about half a pixel of the cut-out.
    blur = math.sqrt(max((blur * scene.to_photo.sy) ** 2 - max(enlargement - 1, 0) ** 2 / 4, 0))
    own = own_light(cutout)
    colour, bounce = _colour(scene, box, tags, own)
    in_sun = sunlit(scene, box)
    is_modelled = main_light(scene).is_sunny and in_sun > 0.5 and box.height > _SMALLEST_RELIEF * scene.size[1]
    clarity = round(float(np.interp(sunniness(scene) * in_sun, (0, 1), _CLARITY)) / max(enlargement, 1) ** 2, 2)
    return Look(
        colour=colour,
        bounce=bounce,
        blur=round(blur, 2) if blur > _LEAST_BLUR else 0,
        sharpen=round(min(sharpen, _ENLARGED_SHARPEN) if enlargement > 1.2 else sharpen, 2),
        clarity=0 if is_modelled else clarity,
        own_clarity=clarity if is_modelled else 0,
        oversampled=False,
        rows=_ROWS,
        # Resampling averages away the cut-out's own grain, except near its own size.
        grain=min(scene.grain, _MOST_GRAIN) * min(0.5 + abs(math.log2(enlargement)), 1),
        sunlit=in_sun,
        side_light=round(_OWN_LIGHT * float(np.clip(own.side_light, -0.6, 0.6)), 3),
        relief=own.relief(cutout) if is_modelled else "",
        footing=_footing(scene, box),
        gloss=round(gloss_at(scene, box), 2),
    )


def _footing(scene: Scene, box: Box) -> float:
    """How deep their shoes are in the ground, in their heights."""
    under = Box(*box.foot, *box.foot).padded(0.1 * box.height, 0.02 * box.height)
    chances = surfaces(scene)
    cells = Transform.between(scene.size, size_of(chances)).box(under)
    shares = dict(zip(SURFACES, cells.crop(chances).mean((0, 1)).tolist(), strict=True))
    shares["long grass"] = shares["grass"] * float(cells.crop(trait(scene, "long grass")).mean())
    depth = sum(shares[name] * deep for name, deep in _FOOTING.items())
    return round(depth, 4) if depth > min(_FOOTING.values()) / 2 else 0


def _moved_into_view(box: Box, size: Size) -> Box:
    """Someone whose feet are beyond the frame is lit as at the nearest place inside it."""
    x, y = np.clip(box.foot, 1, np.subtract(size, 1)).tolist()
    return box if (x, y) == box.foot else Box.standing((x, y), box.width, box.height)


def _colour(scene: Scene, box: Box, tags: Tags, own: OwnLight) -> Harmony:
    """The colour network's transform, corrected for backlight, nearby colours, indoor lamps, haze and a toned photo."""
    source = tags.surroundings
    place = surroundings(scene.view, box)
    colour, bounce = harmonize(own.features, place, None if source is None else np.array(source))
    light = main_light(scene)
    towards_camera = math.tanh(light.certainty * math.sin(math.radians(light.direction)) / 2)
    nearby = box.padded(box.height, box.height / 2).crop(scene.view)
    around = np.array(cv2.mean(nearby)[:3]) + 10
    spill = (around / luma(around)) ** _SPILL
    colour = colour.but(gain=tuple((_EXPOSURE * spill * colour.gain * math.exp(-_BACKLIT * towards_camera)).tolist()))
    if source is not None:
        # Indoors a photo's overall colour is mostly that of its lamps, and the walls throw the rest on people too.
        indoors = grounds_around(scene, box)["floor"]
        before = cast_of(np.array(source)) if tags.light == "indoor" else 1
        # Lamps run from warm to cool. Undoing the rest of a red room's colour would turn people green.
        red, _, blue = np.log(cast_of(place) / before)
        lamps = np.exp(0.4 * indoors * (red - blue) * _WARMER)
        colour = colour.but(gain=tuple((lamps * colour.gain).tolist()))
    colour = _no_blacker_than(nearby, own.samples[0], colour)
    if (tone := tone_of(scene)) is not None:
        gain = tone[0] * luma(np.array(colour.gain))
        lift = tone[0] * luma(np.array(colour.lift)) + tone[1]
        contrast = [np.mean(colour.contrast)] * 3
        grey = colour.but(gain=gain.tolist(), lift=lift.tolist(), saturation=0, contrast=contrast)
        return Harmony(grey, (bounce[1],) * 3)
    return Harmony(colour, bounce)


def _no_blacker_than(nearby: Array, body: Array, colour: Colour) -> Colour:
    """`colour`, with the person's blacks lifted to the darkest of the (h, w, 3) uint8 pixels nearby, as haze would.

    `body` is (SAMPLES, 3) from 0 to 1.
    """
    # Dark clothes keep their folds.
    colour = colour.but(lift=np.maximum(colour.lift, -0.5 * _level(body, 0.15)).tolist())
    black = _level(nearby[::3, ::3].reshape(-1, 3), 0.005) / 255
    own = _level(recolour(body, colour), 0.03)
    # A place with nothing dark in it, such as a snowfield, says nothing of the black level.
    veil = np.clip(black - own, 0, 1) * np.interp(luma(black), [0.1, 0.24], [0.8, 0])
    gain = (1 - veil) * colour.gain
    lift = veil + (1 - veil) * colour.lift
    return colour.but(gain=tuple(gain.tolist()), lift=tuple(lift.tolist()))


def _level(colours: Array, share: float) -> Array:
    """(3,): the value in each channel that this share of (N, 3) colours is below."""
    rank = int(share * len(colours))
    return np.partition(colours.T, rank)[:, rank]
