"""Every kind of file that a composition can be saved as."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO, Literal

from compositor.export import archive, coco, exr, flat
from compositor.export.source import ExportSource

Format = Literal["jpg", "png", "tif", "exr", "psd", "zip", "coco"]


def _write_psd(source: ExportSource, file: IO[bytes]) -> None:
    # Imported on use, since psd-tools would add a tenth to every command's start.
    from compositor.export.psd import write_psd

    write_psd(source, file)


_FORMATS: dict[str, Callable[[ExportSource, IO[bytes]], object]] = {
    "jpg": flat.write_jpeg,
    "png": flat.write_png,
    "tif": flat.write_tiff,
    "exr": exr.write_exr,
    "psd": _write_psd,
    "zip": archive.write_archive,
    "coco": lambda source, file: file.write(coco.annotate(source)),
}


def write(format: str, source: ExportSource, file: IO[bytes]) -> None:
    """Write an export to an empty, seekable file. Unlike WRITERS, it never holds the whole file in memory."""
    _FORMATS[format](source, file)


def _content(format: str, source: ExportSource) -> bytes:
    content = io.BytesIO()
    write(format, source, content)
    return content.getvalue()


WRITERS: dict[str, Callable[[ExportSource], bytes]] = {format: partial(_content, format) for format in _FORMATS}


def suffix(format: str) -> str:
    return ".coco.json" if format == "coco" else f".{format}"
