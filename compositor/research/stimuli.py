"""Pictures for real-or-fake studies. Every kind goes through the same crop, resampling and encoding."""

import io
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Colour, Document, Look, Style
from compositor.core.geometry import Array, Box, Point, Size, resize, size_of
from compositor.core.photo import Photo, flatten, to_srgb
from compositor.methods import PASTED
from compositor.people.cut import CutError
from compositor.render.layers import to_bytes
from compositor.who import descriptors
from compositor.who.casting import Placement
from compositor.who.pool import Pool, search_relaxing

SIZE = (640, 480)
"""Width and height of every picture, in pixels: the size of the paper's photos."""
JPEG_QUALITY = 90
_UNSURE_SHARE = 0.3
"""An outline is refused if this share of its area has logits between -1 and 1. By eye."""
_EDGE_SIGMA = 0.7
"""The blur of a real silhouette's edge, in pixels. By eye, to match an added person's."""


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


def whitened(pixels: Array, window: Box, logits: Array) -> Array:
    """A copy of (H, W, 3) uint8 pixels with a real person painted white. `logits` is their mask over `window`."""
    logits = resize(logits, size_of(window.crop(pixels)))
    if (np.abs(logits) < 1).sum() >= _UNSURE_SHARE * (logits > 0).sum():
        raise CutError("The person has no clear outline.")
    alpha = cv2.GaussianBlur((logits > 0).astype(np.float32), (0, 0), _EDGE_SIGMA)[..., None]
    result = pixels.copy()
    window.crop(result)[:] = to_bytes(alpha + (1 - alpha) * window.crop(pixels) / 255)
    return result


def obvious_fake(scene: Scene, brief: Brief, pool: Pool) -> Document:
    """A control that any attentive participant calls fake: tinted people who float at the top of the picture."""
    random = np.random.default_rng(brief.seed)
    width, height = scene.size
    placements: list[Placement] = []
    for place in random.permutation(brief.people):
        tall = random.uniform(0.3, 0.42) * height
        foot = ((place + random.uniform(0.3, 0.7)) / brief.people * width, tall + random.uniform(0.01, 0.04) * height)
        query = descriptors.DINO.query(
            scene, Box.standing(foot, 0.4 * tall, tall), brief, [p.candidate for p in placements]
        )
        if found := search_relaxing(pool, replace(query, limit=100, poses=frozenset({"standing", "walking"}))):
            # Choose from the half that fits worst.
            candidate = found[random.integers(len(found) // 2, len(found))]
            placements.append(
                Placement(candidate, Box.standing(foot, tall * candidate.size[0] / candidate.size[1], tall))
            )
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
