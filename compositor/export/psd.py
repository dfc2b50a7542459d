"""The renderer's layers as a Photoshop file.

psd-tools writes the records. The two whole pictures are written here, a band at a time, since it would hold several
copies of each.
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import IO, NamedTuple

import imagecodecs
import numpy as np
from psd_tools.constants import BlendMode, ColorMode, Compression, Resource, SectionDivider, Tag
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_resources import ImageResource, ImageResources
from psd_tools.psd.layer_and_mask import ChannelInfo, LayerRecord, MaskData
from psd_tools.psd.tagged_blocks import SectionDividerSetting, TaggedBlock

from compositor.core.geometry import Array, Box, Size
from compositor.core.photo import PhotoError, bands
from compositor.core.threads import in_threads
from compositor.export import tags
from compositor.export.source import ExportSource, bits_of, channels_of, in_whole_numbers, part_of
from compositor.render.canvas import around, flattened, shape_of, strongest
from compositor.render.picture import Figure, Layers

_MAX_SIDE = 30_000
_MAX_BYTES = 2**31
_CHANNELS = (0, 1, 2, -1)
"""Photoshop's ids of red, green, blue and alpha."""
_MASK = -2
_FEW_PEOPLE = 20
"""Up to this many get masks that span the picture, so that an object still hides someone who is moved far."""
_NOWHERE = Box(0, 0, 0, 0)
_RAW = Compression.RAW.to_bytes(2)


class _Layer(NamedTuple):
    record: LayerRecord
    channels: list[bytes]
    """Compressed, in the order of the record's."""


def write_psd(source: ExportSource, file: IO[bytes]) -> None:
    photo = source.photo
    if max(photo.size) > _MAX_SIDE:
        raise PhotoError(f"A PSD cannot have a side longer than {_MAX_SIDE:,} pixels. Use the ZIP of layers.")
    bits = bits_of(photo)
    channels = channels_of(photo)
    plane = photo.size[0] * photo.size[1] * bits // 8
    background = _record("Background", Box(0, 0, *photo.size), dict.fromkeys(_CHANNELS[:channels], len(_RAW) + plane))
    above = list(_layers(source, bits))
    # A negative count says that the flat picture's fourth channel is its transparency.
    count = (1 + len(above)) * (1 if channels == 3 else -1)
    records = struct.pack(">h", count) + b"".join(r.tobytes() for r in (background, *(one.record for one in above)))
    compressed = [channel for layer in above for channel in layer.channels]
    length = len(records) + channels * (len(_RAW) + plane) + sum(map(len, compressed))
    if length + channels * plane > _MAX_BYTES:
        raise PhotoError("A PSD cannot be larger than 2 GB. Use the ZIP of layers.")
    padding = bytes(-length % 4)
    length += len(padding)

    width, height = photo.size
    FileHeader(channels=channels, width=width, height=height, depth=bits, color_mode=ColorMode.RGB).write(file)
    file.write(bytes(4))
    _resources(source).write(file)
    if bits == 8:
        before = length.to_bytes(4)
        after = bytes(4)
    else:
        # Deep layers are in a tagged block, after empty sections for 8-bit layers and for the global mask.
        before = bytes(8) + b"8BIMLr16" + length.to_bytes(4)
        after = b"8BIMMt16" + bytes(4) if channels == 4 else b""
    file.writelines([(len(before) + length + len(after)).to_bytes(4), before, records])
    _write_planes(file, photo.size, partial(in_whole_numbers, photo, Layers(source.layers.patches)), _RAW)
    file.writelines([*compressed, padding, after, _RAW])
    _write_planes(file, photo.size, lambda band: _on_white(in_whole_numbers(photo, source.layers, band)), b"")


def _layers(source: ExportSource, bits: int) -> Iterator[_Layer]:
    """Those above the background, from the bottom up."""
    layers = source.layers

    def shadows(band: Box) -> Array:
        rows = np.zeros((*shape_of(band), 4), np.uint8)
        for channel, value in enumerate(layers.tint):
            rows[..., channel] = value
        if shadow := strongest(layers.shadows, band):
            part_of(rows, band, shadow.window)[..., 3] = shadow.strength
        return rows

    window = around([shadow.window for shadow in layers.shadows] or [Box(0, 0, 1, 1)])
    yield _pixel_layer("Shadows", window, shadows, bits, BlendMode.MULTIPLY)
    if layers.reflections:
        window = around([layer.window for layer in layers.reflections])
        yield _pixel_layer("Reflections", window, lambda band: flattened(layers.reflections, band).samples, bits)
    for figure in layers.figures:
        whole = figure.whole
        yield _divider("</Layer group>", SectionDivider.BOUNDING_SECTION_DIVIDER)
        rows = partial(part_of, whole.rgba, whole.window)
        yield _pixel_layer(figure.person.segment, whole.window, rows, bits)
        yield _group(source, figure, bits)


def _group(source: ExportSource, figure: Figure, bits: int) -> _Layer:
    """The top of a person's group, whose mask is what hides them."""
    document = source.document
    group = _divider(f"Person {figure.person.id}", SectionDivider.CLOSED_FOLDER)
    window = Box(0, 0, *document.size)
    if document.depth or len(document.people) > _FEW_PEOPLE:
        window = figure.whole.window.padded(figure.person.height, figure.person.height / 4).snapped(document.size)
    if (unhidden := source.renderer.unhidden(document, figure.person, window)) is not None:
        (mask,) = _run_lengths(window, partial(part_of, unhidden[..., None], window), bits)
        left, top, right, bottom = map(int, window)
        group.record.mask_data = MaskData(top=top, left=left, bottom=bottom, right=right, background_color=255)
        group.record.channel_info.append(ChannelInfo(_MASK, len(mask)))
        group.channels.append(mask)
    return group


def _divider(name: str, kind: SectionDivider) -> _Layer:
    record = _record(name, _NOWHERE, dict.fromkeys(_CHANNELS, len(_RAW)))
    record.flags.pixel_data_irrelevant = True
    setting = SectionDividerSetting(kind, signature=b"8BIM", blend_mode=BlendMode.NORMAL)
    block = TaggedBlock(key=Tag.SECTION_DIVIDER_SETTING, data=setting)  # type: ignore[arg-type]
    record.tagged_blocks[block.key] = block
    return _Layer(record, [_RAW] * len(_CHANNELS))


def _pixel_layer(
    name: str, window: Box, rows: Callable[[Box], Array], bits: int, blend: BlendMode = BlendMode.NORMAL
) -> _Layer:
    """`rows` gives (h, w, 4) uint8 for any whole rows of the window."""
    channels = _run_lengths(window, rows, bits)
    record = _record(name, window, dict(zip(_CHANNELS, map(len, channels), strict=True)))
    record.blend_mode = blend
    return _Layer(record, channels)


def _record(name: str, window: Box, lengths: dict[int, int]) -> LayerRecord:
    """`lengths` are the bytes of each channel, by its id."""
    left, top, right, bottom = map(int, window)
    channels = [ChannelInfo(*channel) for channel in lengths.items()]
    short_name = name.encode("ascii", "replace").decode()[:255]
    record = LayerRecord(top=top, left=left, bottom=bottom, right=right, channel_info=channels, name=short_name)
    record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, name)
    return record


def _run_lengths(window: Box, rows: Callable[[Box], Array], bits: int) -> list[bytes]:
    """Each channel of a window's uint8 rows, widened to `bits` and compressed with PackBits."""
    packed: dict[int, list[bytes]] = {}
    for band in bands((int(window.width), int(window.height))):
        samples = rows(Box(window.x0, window.y0 + band.y0, window.x1, window.y0 + band.y1))
        for channel in range(samples.shape[-1]):
            plane = np.ascontiguousarray(samples[..., channel])
            # Many rows are the same as the one above: all of a tint's, and most of a mask's.
            for row, same in groupby(map(bytes, plane if bits == 8 else plane.repeat(2, 1))):
                packed.setdefault(channel, []).extend([bytes(imagecodecs.packbits_encode(row))] * len(list(same)))
    return [
        b"".join([Compression.RLE.to_bytes(2), np.array([len(row) for row in channel], ">u2").tobytes(), *channel])
        for channel in packed.values()
    ]


def _write_planes(file: IO[bytes], size: Size, rows: Callable[[Box], Array], prefix: bytes) -> None:
    """A whole picture, uncompressed: each channel in turn, after `prefix`."""

    def planes(band: Box) -> tuple[Box, Array]:
        samples = np.moveaxis(rows(band), -1, 0)
        return band, np.ascontiguousarray(samples, samples.dtype.newbyteorder(">"))

    start = file.tell()
    for band, samples in in_threads(planes, bands(size)):
        row = size[0] * samples.itemsize
        for channel, plane in enumerate(samples):
            beginning = start + channel * (len(prefix) + size[1] * row)
            file.seek(beginning)
            file.write(prefix)
            file.seek(beginning + len(prefix) + int(band.y0) * row)
            file.write(plane.view(np.uint8).data)


def _on_white(samples: Array) -> Array:
    """Photoshop blends the flat picture's colours with white where it is transparent."""
    if samples.shape[-1] == 4:
        white = np.iinfo(samples.dtype).max
        samples[..., :3] = np.rint(white - (white - samples[..., :3]) * (samples[..., 3:] / np.float32(white)))
    return samples


def _resources(source: ExportSource) -> ImageResources:
    own = source.photo.metadata
    contents = {
        Resource.XMP_METADATA: tags.xmp(own, source.document),
        Resource.EXIF_DATA_1: tags.exif(own).removeprefix(b"Exif\0\0"),
        Resource.ICC_PROFILE: source.photo.profile,
        Resource.RESOLUTION_INFO: own.dpi and _resolution_info(own.dpi),
    }
    resources = ImageResources.new()
    for key, data in contents.items():
        if data:
            resources[key] = ImageResource(key=key, data=data)
    return resources


def _resolution_info(dpi: tuple[float, float]) -> bytes:
    """Photoshop's record: for each axis, pixels per inch in 16.16 fixed point, and two codes for showing inches."""
    return b"".join(struct.pack(">IHH", round(value * 2**16), 1, 1) for value in dpi)
