"""The GIST descriptor (Oliva and Torralba, 2001): Gabor energy at 4 scales and 8 angles, on a 4 × 4 grid."""

from functools import cache

import cv2
import numpy as np

from compositor.core.geometry import Array, resize

_SIDE = 128
_BORDER = 16
_CELLS = 4
_SCALES = 4
_ANGLES = 8


def gist(image: Array) -> Array:
    """The (512,) descriptor of an (H, W, 3) uint8 image."""
    grey = np.log1p(cv2.cvtColor(resize(image, (_SIDE, _SIDE)), cv2.COLOR_RGB2GRAY).astype(np.float32))
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 6)
    even = detail / (0.2 + np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 6)))
    spectrum = np.fft.fft2(np.pad(even, _BORDER, "symmetric"))
    energy = np.abs(np.fft.ifft2(spectrum * _filters()))[:, _BORDER:-_BORDER, _BORDER:-_BORDER]
    return energy.reshape(-1, _CELLS, _SIDE // _CELLS, _CELLS, _SIDE // _CELLS).mean((2, 4)).ravel()


@cache
def _filters() -> Array:
    """(32, 160, 160): the Gabor filters, in the frequency domain."""
    frequencies = np.fft.fftfreq(_SIDE + 2 * _BORDER)
    plane = frequencies[None] + 1j * frequencies[:, None]
    radial = [np.exp(-3.5 * (np.abs(plane) / (0.3 / 1.85**scale) - 1) ** 2) for scale in range(_SCALES)]
    turned = [np.angle(plane * np.exp(1j * np.pi * angle / _ANGLES)) for angle in range(_ANGLES)]
    return np.array([ring * np.exp(-2 * np.pi * turn**2) for ring in radial for turn in turned], np.float32)
