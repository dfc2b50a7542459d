"""Estimates a cut-out's `Relief`, with a small U-Net that runs in NumPy. `passerby train relief` trains it."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from compositor.core.geometry import Array, resize
from compositor.core.relief import Relief
from compositor.networks import weights

ROWS = 128
INPUTS = 6
WIDTHS = (12, 24, 40, 64)
"""The channels at each level, from the finest."""
SHADING_SCALE = 3
"""The network gives the shading times this, so that all its outputs are of one size."""
_SMOOTHED_SHADING = 2
"""A sigma, in pixels. Finer shading is too easily confused with a pattern in the cloth."""


def inputs(colour: Array, alpha: Array) -> Array:
    """(h, w, INPUTS), from straight (h, w, 3) colours and (h, w) alpha, both from 0 to 1."""
    levels = np.log(colour + 0.04)
    levels -= (levels.mean(-1) * alpha).sum() / max(alpha.sum(), 1e-6)
    rows = np.broadcast_to(np.linspace(-1, 1, len(alpha))[:, None], alpha.shape)
    return (np.dstack([levels, colour.mean(-1), np.ones_like(alpha), rows]) * alpha[..., None]).astype(np.float32)


def unet(values: Any, convolved: Callable[[str, Any, int], Any], doubled: Callable[[Any], Any]) -> Any:
    """From (..., h, w, INPUTS) to (..., h, w, 4), for NumPy and for torch. The sides must be multiples of 8.

    `convolved` takes a layer's name, its input and its stride. `doubled` enlarges bilinearly.
    """

    def layer(name: str, values: Any, stride: int = 1) -> Any:
        return convolved(name, values, stride).clip(0, None)

    levels = [layer("first", values)]
    for level in range(1, len(WIDTHS)):
        levels.append(layer(f"across{level}", layer(f"down{level}", levels[-1], 2)))
    values = layer("middle", levels.pop())
    values = values + convolved("whole", values.mean((-3, -2), keepdims=True), 1)
    for level, finer in reversed(list(enumerate(levels))):
        values = layer(f"up{level}", doubled(convolved(f"narrow{level}", values, 1)) + finer)
    return convolved("last", values, 1)


def relief_of(cutout: Array) -> Relief:
    """For an (h, w, 4) uint8 cut-out. The maps have ROWS rows."""
    width = min(max(round(ROWS * cutout.shape[1] / len(cutout)), 2), 2 * ROWS)
    small = resize(cv2.cvtColor(cutout, cv2.COLOR_RGBA2mRGBA), (width, ROWS)) / np.float32(255)
    spare = max(-(-width // 8) * 8, ROWS // 2) - width
    small = np.pad(small, [(0, 0), (spare // 2, spare - spare // 2), (0, 0)])
    alpha = small[..., 3]
    maps = unet(inputs((small[..., :3] / (alpha[..., None] + 1e-3)).clip(0, 1), alpha), _convolved, _doubled)
    # The network learns nothing outside the body, so the fringe takes after what is just inside.
    inside = (alpha > 0.5 * alpha.max()).astype(np.float32)[..., None]
    spread = cv2.GaussianBlur(maps * inside, (0, 0), _SMOOTHED_SHADING)
    spread /= cv2.GaussianBlur(inside, (0, 0), _SMOOTHED_SHADING)[..., None] + 1e-4
    maps = np.dstack([np.where(inside, maps, spread)[..., :3], spread[..., 3] / SHADING_SCALE])
    return Relief(*maps[:, spare // 2 : spare // 2 + width].transpose(2, 0, 1))


def _convolved(name: str, values: Array, stride: int) -> Array:
    kernel, bias = _tensors()[f"{name}.kernel"], _tensors()[f"{name}.bias"]
    if len(kernel) == 1:
        return values @ kernel[0, 0] + bias
    windows = sliding_window_view(np.pad(values, [(1, 1), (1, 1), (0, 0)]), kernel.shape[:3])
    windows = windows[::stride, ::stride, 0]
    # One small product for each row, since BLAS would wake its threads for a single large one.
    return windows.reshape(*windows.shape[:2], -1) @ kernel.reshape(-1, len(bias)) + bias


def _doubled(values: Array) -> Array:
    return cv2.resize(values, None, fx=2, fy=2)


@cache
def _tensors() -> dict[str, Array]:
    return weights.RELIEF.read()[0]
