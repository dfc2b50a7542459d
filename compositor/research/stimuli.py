"""Pictures for real-or-fake studies. Every kind goes through the same crop, resampling and encoding."""

import io
from collections.abc import Set
from dataclasses import replace

import numpy as np
from PIL import Image

from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Document, Style
from compositor.core.geometry import Array, Box, Point, Size, resize
from compositor.core.light import Colour, Look
from compositor.core.photo import Photo, flatten, to_srgb
from compositor.methods import PASTED
from compositor.who import descriptors
from compositor.who.casting import Placement
from compositor.who.pool import Pool, search_relaxing

SIZE = (640, 480)
"""Width and height of every picture, in pixels: the size of the paper's photos."""
JPEG_QUALITY = 90

# An obvious fake's people, by eye. Heights are shares of the picture's.
_FLOATING_HEIGHTS = (0.3, 0.42)
_HEADROOM = (0.01, 0.04)
_ASPECT = 0.4
_CANDIDATES = 100


def frame_of(size: Size, centre: Point | None = None) -> Box:
    """The largest box of SIZE's shape inside a photo of this size, centred as near to `centre` as fits."""
    scale = min(np.divide(size, SIZE))
    sides = np.maximum(np.rint(np.multiply(SIZE, scale)), 1)
    corner = np.clip(np.subtract(centre or np.divide(size, 2), sides / 2), 0, size - sides).round()
    return Box.from_xywh(*corner, *sides)


def framed(photo: Photo, centre: Point | None = None) -> Photo:
    """The photo cropped to `frame_of`, resized to SIZE and converted to opaque sRGB."""
    crop = frame_of(photo.size, centre).crop(flatten(photo))
    return Photo(to_srgb(resize(crop, SIZE), photo.profile))


def encoded(pixels: Array) -> bytes:
    """(H, W, 3) uint8 sRGB as a JPEG file with no metadata."""
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=JPEG_QUALITY)
    return content.getvalue()


def obvious_fake(scene: Scene, brief: Brief, pool: Pool, familiar: Set[str] = frozenset()) -> Document:
    """A control that any attentive participant calls fake: tinted people who float at the top of the picture.

    The segments in `familiar` are cast only if the pool has nobody else.
    """
    random = np.random.default_rng(brief.seed)
    width, height = scene.size
    placements: list[Placement] = []
    for column in random.permutation(brief.people):
        tall = random.uniform(*_FLOATING_HEIGHTS) * height
        across = (column + random.uniform(0.3, 0.7)) / brief.people
        foot = (across * width, tall + random.uniform(*_HEADROOM) * height)
        company = [placement.candidate for placement in placements]
        query = descriptors.DINO.query(scene, Box.standing(foot, _ASPECT * tall, tall), brief, company)
        query = replace(query, limit=_CANDIDATES, poses=frozenset({"standing", "walking"}))
        strangers = search_relaxing(pool, replace(query, exclude=query.exclude | familiar))
        if found := strangers or search_relaxing(pool, query):
            # Choose from the half that fits worst.
            candidate = found[random.integers(len(found) // 2, len(found))]
            aspect = candidate.size[0] / candidate.size[1]
            placements.append(Placement(candidate, Box.standing(foot, aspect * tall, tall)))
    people = [
        PASTED.person(scene, placement, pool, id).but(look=Look(colour=_false_colour(random)))
        for id, placement in enumerate(placements, 1)
    ]
    style: Style = "white" if brief.silhouettes else "photographic"
    return Document(width=scene.photo_size[0], height=scene.photo_size[1], brief=brief, people=people, style=style)


def _false_colour(random: np.random.Generator) -> Colour:
    """A strong random tint. It has a lift as well as a gain, so that it shows on dark clothes too."""
    tint = random.permutation([1, 0, 0.6])
    return Colour(gain=(0.5 + 0.7 * tint).tolist(), lift=(0.3 * tint).tolist())
