"""Every kind of file that a composition can be saved as."""

from collections.abc import Callable
from typing import Literal

from compositor.export import coco, flat, layered
from compositor.export.flat import ExportSource

Format = Literal["jpg", "png", "psd", "zip", "coco"]
WRITERS: dict[str, Callable[[ExportSource], bytes]] = {
    "jpg": lambda source: flat.encode(source.picture, source.document, "jpg"),
    "png": lambda source: flat.encode(source.picture, source.document, "png"),
    "psd": layered.psd,
    "zip": layered.archive,
    "coco": coco.annotate,
}


def suffix(format: str) -> str:
    return ".coco.json" if format == "coco" else f".{format}"
