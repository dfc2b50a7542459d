"""OpenEXR: linear light, with premultiplied alpha."""

import io
from functools import partial
from typing import Any

import numpy as np
import OpenEXR

from compositor.core.decoding import colour
from compositor.core.decoding.frame import Frame, Header, UnsupportedError
from compositor.core.geometry import Box, size_of

SIGNATURE = b"v/1\x01"


def header(content: bytes) -> Header:
    parts = [part.header for part in OpenEXR.File(io.BytesIO(content), header_only=True).parts]
    if any(part["type"] not in (OpenEXR.scanlineimage, OpenEXR.tiledimage) for part in parts):
        raise UnsupportedError("The EXR holds deep pixels. Save it as a flat picture.")
    shown = _window(parts[0], "displayWindow")
    samples = sum(int(_window(part, "dataWindow").area) * len(part["channels"]) for part in parts)
    return Header((int(shown.width), int(shown.height)), samples, partial(_load, content))


def _load(content: bytes) -> Frame:
    file = OpenEXR.File(io.BytesIO(content), separate_channels=True)
    if not file.parts:
        raise ValueError("its pixels cannot be read")
    attributes = file.header()
    channels = file.channels()
    stored = np.dstack([channels[name].pixels for name in _picture_channels(set(channels))])

    # The stored pixels may cover more than the picture, or only a part of it.
    shown = _window(attributes, "displayWindow")
    data = _window(attributes, "dataWindow")
    samples = np.zeros((int(shown.height), int(shown.width), stored.shape[-1]), stored.dtype)
    source = Box.from_xywh(shown.x0 - data.x0, shown.y0 - data.y0, *size_of(samples))
    target = Box.from_xywh(data.x0 - shown.x0, data.y0 - shown.y0, *size_of(stored))
    target.crop(samples)[:] = source.crop(stored)

    profile = None
    if points := attributes.get("chromaticities"):
        white_first = (*points[6:], *points[:6])
        profile = colour.profile_of(white_first, gamma=1)
    return colour.tone_mapped_with_alpha(samples, profile, premultiplied=True)


def _picture_channels(names: set[str]) -> list[str]:
    """Red, green, blue and any alpha: unprefixed, or of the pass that Blender calls Combined, or else grey."""
    layers = ["", *sorted(name.removesuffix("R") for name in names if name.endswith("Combined.R"))]
    for layer in layers:
        if all(layer + letter in names for letter in "RGB"):
            return [layer + letter for letter in "RGBA" if layer + letter in names]
    if "Y" in names and "RY" not in names:
        return [name for name in "YYYA" if name in names]
    raise UnsupportedError("The EXR has no R, G and B channels. Save the finished picture as its main layer.")


def _window(attributes: dict[str, Any], name: str) -> Box:
    first, last = (corner.tolist() for corner in attributes[name])
    return Box(first[0], first[1], last[0] + 1, last[1] + 1)
