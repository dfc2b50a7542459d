"""Statistics of the light on a person and around them: what the colour network sees."""

import numpy as np

from compositor.core.geometry import Array, Box, resize, size_of
from compositor.render.colour import luma

SAMPLES = 192
"""How many pixels stand for each region."""
_GOLDEN = np.arange(SAMPLES) * 0.6180339887 % 1
_RANKS = (np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99]) * SAMPLES).astype(int)


def sample(pixels: Array) -> Array:
    """(SAMPLES, 3) float32 from 0 to 1, spread evenly over (..., 3) uint8 pixels."""
    chosen = np.unravel_index((_GOLDEN * (pixels.size // 3)).astype(int), pixels.shape[:-1])
    return pixels[chosen].astype(np.float32) / 255


def body_samples(rgb: Array, inside: Array) -> Array:
    """(3, SAMPLES, 3): samples of a whole person, of their top fifth and of their bottom third.

    `rgb` is (h, w, 3) uint8, and `inside` is the person's (h, w) bool mask.
    """
    pixels = rgb[inside]
    return np.stack([sample(part) for part in (pixels, pixels[: len(pixels) // 5 + 1], pixels[-len(pixels) // 3 :])])


def scene_samples(view: Array, box: Box, body: Array | None = None) -> Array:
    """(3, SAMPLES, 3): samples of an (H, W, 3) uint8 view, of a box's neighbourhood, and of the ground at its foot.

    Pixels under `body`, an (H, W) bool mask, are left out.
    """
    reach = box.height / 3
    regions = [
        Box(0, 0, *size_of(view)),
        box.padded(reach, reach / 2),
        Box(*box.foot, *box.foot).padded(reach, reach / 4),
    ]
    parts = [region.crop(view) if body is None else region.crop(view)[~region.crop(body)] for region in regions]
    return np.stack([sample(part if part.size else view) for part in parts])


def statistics(samples: Array) -> Array:
    """From (..., regions, SAMPLES, 3) samples to (..., regions × 22) float32 features.

    They are quantiles of brightness, the colours of the dark, bright and near-grey pixels, and measures of saturation.
    """
    grey = luma(samples)
    order = np.argsort(grey, axis=-1)
    ranked = np.take_along_axis(samples, order[..., None], -2)
    grey = np.take_along_axis(grey, order, -1)
    offsets = (ranked - grey[..., None])[..., ::2]
    chroma = np.abs(offsets).sum(-1)
    bands = [slice(0, SAMPLES // 12), slice(0, SAMPLES // 2), slice(SAMPLES // 2, None), slice(-SAMPLES // 12, None)]
    neutral = np.exp(-12 * chroma / (grey + 0.1))[..., None] * grey[..., None] + 1e-6
    parts = [
        2 * grey[..., _RANKS] - 1,
        *(10 * offsets[..., band, :].mean(-2) for band in bands),
        20 * (offsets * neutral).sum(-2) / neutral.sum(-2),
        10 * offsets.std(-2),
        6 * chroma.mean(-1, keepdims=True),
        2 * np.sort(samples.max(-1), -1)[..., [_RANKS[-2]]] - 1,
        4 * np.sort(samples.min(-1), -1)[..., [_RANKS[1]]],
    ]
    return np.concatenate(parts, -1).reshape(*samples.shape[:-3], -1).astype(np.float32)


def surroundings(view: Array, box: Box, body: Array | None = None) -> Array:
    """(66,): the `statistics` of the `scene_samples` around a box."""
    return statistics(scene_samples(view, box, body))


def cast_of(place: Array) -> Array:
    """(3,): a photo's colour cast as RGB gains, from its brighter half. `place` is a result of `surroundings`."""
    brightness = (place[4] + 1) / 2 + 0.05
    red, blue = place[11:13] / 10
    return (1 + np.array([red, -(0.299 * red + 0.114 * blue) / 0.587, blue]) / brightness).clip(0.4, None)


def toning(view: Array) -> Array | None:
    """For a grey or toned (H, W, 3) uint8 photo, (2, 3): each channel's gain and lift on brightness. Else None."""
    pixels = resize(view, (64, 48)).reshape(-1, 3) / 255
    # In a toned print the colour follows from the brightness, though not in a straight line.
    basis = np.vander(luma(pixels), 4)
    colourless = np.percentile(np.abs(basis @ np.linalg.lstsq(basis, pixels)[0] - pixels).max(1), 99) < 0.031
    return np.linalg.lstsq(basis[:, 2:], pixels)[0] if colourless and basis[:, 2].std() > 0.02 else None
