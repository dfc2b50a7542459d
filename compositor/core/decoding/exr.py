"""OpenEXR: linear light, with premultiplied alpha."""

import re
from functools import partial
from typing import IO, Any

import numpy as np
import OpenEXR

from compositor.core.decoding import colour
from compositor.core.decoding.frame import Frame, Header, UnsupportedError, only_channel
from compositor.core.decoding.tone_mapping import tone_mapped_with_alpha
from compositor.core.deep import Deep
from compositor.core.geometry import Array, Box, size_of

SIGNATURE = b"v/1\x01"
_DEPTH_NAME = re.compile(r"^z$|depth", re.IGNORECASE)
"""Such as Z, ViewLayer.Depth.Z or VRayZDepth. The Z of a normal or a position is not one."""


def header(file: IO[bytes]) -> Header:
    parts = [part.header for part in OpenEXR.File(file, header_only=True).parts]
    if any(part["type"] not in (OpenEXR.scanlineimage, OpenEXR.tiledimage) for part in parts):
        raise UnsupportedError("The EXR holds deep pixels. Save it as a flat picture.")
    shown = _window(parts[0], "displayWindow")
    samples = sum(int(_window(part, "dataWindow").area) * len(part["channels"]) for part in parts)
    return Header((int(shown.width), int(shown.height)), samples, partial(_load, file), partial(_load_depth, file))


def _load(file: IO[bytes]) -> Frame:
    samples, attributes = _picture(_parts(file)[0])
    chromaticities = None
    profile = None
    if points := attributes.get("chromaticities"):
        chromaticities = (*points[6:], *points[:6])
        profile = colour.profile_of(chromaticities, gamma=1)
    frame = tone_mapped_with_alpha(samples, profile, premultiplied=True)
    return frame._replace(deep=Deep(samples, samples.shape[-1] == 4, profile, chromaticities))


def _load_depth(file: IO[bytes]) -> Array:
    """The channel that is named as a depth, in any part; or else the only channel, or a grey picture."""
    parts = _parts(file)
    for part in parts:
        named = sorted(name for name in part.channels if _DEPTH_NAME.search(name) and not name.endswith(".A"))
        if named:
            return _shown(part, named[:1])[..., 0]
    names = sorted(parts[0].channels.keys() - {"A"})
    if len(names) != 1 and names != ["B", "G", "R"]:
        raise UnsupportedError("The EXR has no channel called Z or depth.")
    return only_channel(_shown(parts[0], names))


def _parts(file: IO[bytes]) -> list[OpenEXR.Part]:
    file.seek(0)
    if not (parts := OpenEXR.File(file, separate_channels=True).parts):
        raise ValueError("its pixels cannot be read")
    return parts


def _picture(part: OpenEXR.Part) -> tuple[Array, dict[str, Any]]:
    samples = _shown(part, _picture_channels(set(part.channels)))
    return samples if samples.dtype.kind == "f" else samples.astype(np.float32), part.header


def _shown(part: OpenEXR.Part, names: list[str]) -> Array:
    """(H, W, len(names)) over the display window. The stored pixels may cover more than that, or only a part of it."""
    stored = [part.channels[name].pixels for name in names]
    shown = _window(part.header, "displayWindow")
    data = _window(part.header, "dataWindow")
    samples = np.zeros((int(shown.height), int(shown.width), len(names)), np.result_type(*stored))
    source = Box.from_xywh(shown.x0 - data.x0, shown.y0 - data.y0, *size_of(samples))
    target = Box.from_xywh(data.x0 - shown.x0, data.y0 - shown.y0, *size_of(stored[0]))
    for index, channel in enumerate(stored):
        target.crop(samples)[..., index] = source.crop(channel)
    return samples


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
