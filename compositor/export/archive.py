"""The layers as a ZIP of PNGs. Stacked in the order of their names, with normal blending, they give the picture."""

from collections.abc import Callable
from functools import partial
from typing import IO
from zipfile import ZipFile

import numpy as np

from compositor.core.geometry import Array, Box
from compositor.export import png, tags
from compositor.export.source import ExportSource, bits_of, channels_of, in_whole_numbers, part_of
from compositor.render.canvas import Canvas, around, flattened, shape_of, strongest
from compositor.render.layers import Layer
from compositor.render.picture import Layers


def write_archive(source: ExportSource, file: IO[bytes]) -> None:
    photo = source.photo
    layers = source.layers
    erasures = Layers(layers.patches)
    xmp = tags.xmp(photo.metadata, source.document)
    digits = max(len(str(len(layers.figures) + 1)), 2)

    def shadows(band: Box) -> Array | None:
        if not (shadow := strongest(layers.shadows, band)):
            return None
        background = erasures.paint(Canvas.on(photo, shadow.window).copy())
        return _alone([background.shade(shadow, layers.tint)], band)

    with ZipFile(file, "w") as files:

        def add(number: int, name: str, rows: Callable[[Box], Array | None], channels: int = 4, bits: int = 8) -> None:
            with files.open(f"{number:0{digits}}{name}.png", "w") as entry:
                png.write(entry, photo, xmp, rows, channels, bits)

        add(0, "-background", partial(in_whole_numbers, photo, erasures), channels_of(photo), bits_of(photo))
        add(1, "-shadows", shadows)
        if layers.reflections:
            add(1, "b-reflections", partial(_alone, layers.reflections))
        for number, figure in enumerate(layers.figures, 2):
            add(number, f"-person-{figure.person.id}", partial(_alone, [figure.shown]))
        files.writestr("document.json", source.document.model_dump_json(indent=1))
        files.writestr("credits.txt", source.document.attribution + "\n")


def _alone(layers: list[Layer], band: Box) -> Array | None:
    """(h, w, 4) uint8: the layers on a transparent band. None if none of them reaches it."""
    inside = [layer for layer in layers if layer.window.overlap(band)]
    if not inside:
        return None
    rows = np.zeros((*shape_of(band), 4), np.uint8)
    window = around([layer.window for layer in inside]).overlapping(band)
    part_of(rows, band, window)[:] = flattened(inside, window).samples
    return rows
