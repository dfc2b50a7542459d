"""The report's tables, plots and pictures, each as a piece of HTML."""

import base64
import io
from html import escape

from matplotlib.figure import Figure as Plot
from PIL import Image

from compositor.core.geometry import Array
from compositor.methods import METHODS
from compositor.research.evaluation.boxes import Boxes
from compositor.research.evaluation.data import COLUMNS
from compositor.research.evaluation.pictures import Pictures

_HEATMAPS = 8


def table(head: list[str], body: list[list[str]], kind: str = "") -> str:
    """The cells are HTML. `kind` is a CSS class."""
    lines = ["".join(f"<th>{cell}" for cell in head), *("".join(f"<td>{cell}" for cell in row) for row in body)]
    return f'<table class="{kind}"><tr>{"<tr>".join(lines)}</table>'


def histograms(boxes: Boxes) -> str:
    plot = Plot(figsize=(14, 5.8), layout="constrained")
    for axis, (row, labels) in enumerate(zip(plot.subplots(2, 5), (("x", "y"), ("width", "height")), strict=True)):
        for axes, (name, counts) in zip(row, boxes.histograms(axis).items(), strict=True):
            axes.imshow(counts, extent=(0, 1, 1, 0), cmap="magma")
            axes.set(title=COLUMNS.get(name, f"true boxes of {name}"), xlabel=labels[0], ylabel=labels[1])
    return _embed(plot)


def heatmaps(pictures: Pictures) -> str:
    plot = Plot(figsize=(14, 11), layout="constrained")
    shown = pictures.heatmaps[:: max(len(pictures.heatmaps) // _HEATMAPS, 1)][:_HEATMAPS]
    panels = [(view, name, heat) for view, maps in shown for name, heat in maps.items()]
    for number, (view, name, heat) in enumerate(panels):
        axes = plot.add_subplot(4, 4, number + 1)
        axes.imshow(view)
        axes.imshow(heat, extent=(0, view.shape[1], view.shape[0], 0), cmap="turbo", alpha=0.5, vmin=0)
        axes.set(title=name, xticks=[], yticks=[])
    return _embed(plot)


def warps(pairs: list[dict[str, Array]]) -> str:
    plot = Plot(figsize=(14, 2.4 * max(len(pairs), 1)), layout="constrained")
    for row, pair in enumerate(pairs):
        for column, (name, pixels) in enumerate(pair.items(), 1):
            axes = plot.add_subplot(len(pairs), len(pair), row * len(pair) + column, xticks=[], yticks=[])
            axes.imshow(pixels)
            axes.set_title(name, fontsize=9)
    return _embed(plot)


def contact_sheet(pictures: Pictures) -> str:
    head = [escape(method.label) for method in METHODS.values()]
    return table(head, [[_picture(row[name]) for name in METHODS] for row in pictures.sheet], "sheet")


def _embed(plot: Plot) -> str:
    content = io.BytesIO()
    plot.savefig(content, format="jpeg")
    return _inline(content)


def _picture(pixels: Array) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=85)
    return _inline(content)


def _inline(jpeg: io.BytesIO) -> str:
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
