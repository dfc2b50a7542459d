"""Pictures for real-or-fake studies. Every kind goes through the same crop, resampling and encoding."""

import io
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Colour, Document, Look, Style
from compositor.core.geometry import Array, Box, Point, resize, size_of
from compositor.core.photo import Photo, flatten, to_srgb
from compositor.methods import PASTED
from compositor.people.cut import CutError
from compositor.render.layers import to_bytes
from compositor.who import descriptors
from compositor.who.casting import Placement
from compositor.who.pool import Pool, search_relaxing

SIZE = (640, 480)
"""That of the paper's photos."""


def framed(photo: Photo, centre: Point | None = None) -> Photo:
    """The largest crop of SIZE's shape, as near as can be to a centre, at SIZE and in sRGB."""
    scale = min(np.divide(photo.size, SIZE))
    sides = np.maximum(np.rint(np.multiply(SIZE, scale)), 1)
    corner = np.clip(np.subtract(centre or np.divide(photo.size, 2), sides / 2), 0, photo.size - sides).round()
    return Photo(to_srgb(resize(Box.from_xywh(*corner, *sides).crop(flatten(photo)), SIZE), photo.profile))


def encoded(pixels: Array) -> bytes:
    """A JPEG with no metadata at all."""
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=90)
    return content.getvalue()


def whitened(pixels: Array, window: Box, logits: Array) -> Array:
    """A real silhouette: the mask filled with white, with an edge as soft as an added person's."""
    logits, result = resize(logits, size_of(window.crop(pixels))), pixels.copy()
    if (np.abs(logits) < 1).sum() >= 0.3 * (logits > 0).sum():
        raise CutError("The person has no clear outline.")
    alpha = cv2.GaussianBlur((logits > 0).astype(np.float32), (0, 0), 0.7)[..., None]
    window.crop(result)[:] = to_bytes(alpha + (1 - alpha) * window.crop(pixels) / 255)
    return result


def obvious_fake(scene: Scene, brief: Brief, pool: Pool) -> Document:
    """People who hang in the air at the top of the picture, in colours that no light gives."""
    random, (width, height) = np.random.default_rng(brief.seed), scene.size
    placements: list[Placement] = []
    for place in random.permutation(brief.people):
        tall = random.uniform(0.3, 0.42) * height
        foot = ((place + random.uniform(0.3, 0.7)) / brief.people * width, tall + random.uniform(0.01, 0.04) * height)
        query = descriptors.DINO.query(
            scene, Box.standing(foot, 0.4 * tall, tall), brief, [r.candidate for r in placements]
        )
        if found := search_relaxing(pool, replace(query, limit=100, poses=frozenset({"standing", "walking"}))):
            # The least fitting half.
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
    """The lift shows on dark clothes, which a gain leaves as they are."""
    tint = random.permutation([1, 0, 0.6])
    return Colour(gain=(0.5 + 0.7 * tint).tolist(), lift=(0.3 * tint).tolist())
