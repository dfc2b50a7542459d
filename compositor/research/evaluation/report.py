"""Runs every measure, and writes `report.html` and `figures.json`."""

import base64
import io
import json
from html import escape
from pathlib import Path

from matplotlib.figure import Figure as Plot
from PIL import Image

from compositor.core.files import write_whole
from compositor.core.geometry import Array
from compositor.methods import METHODS
from compositor.research.evaluation import colour, correspondence, cutouts, footing, heights
from compositor.research.evaluation.boxes import PUBLISHED, Boxes
from compositor.research.evaluation.data import PRIOR, EvaluationData
from compositor.research.evaluation.pictures import Pictures
from compositor.research.evaluation.statistics import Estimate, Table
from compositor.who.pool import Pool

COLUMNS = {"default": "default", "paper": "paper", PRIOR: "prior", "true": "true boxes"}
MEASURES = {
    "position_correlation": (f"Position histogram correlation (published: {PUBLISHED['position']})", ".3f"),
    "size_correlation": (f"Size histogram correlation (published: {PUBLISHED['size']})", ".3f"),
    "height_on_strips": ("Median height error on people-free strips", ".1%"),
    "height_among_neighbours": ("Median height error with three or more neighbours", ".1%"),
    "feet_in_objects": ("Feet inside an object that nobody stands on", ".1%"),
    "over_nearer_things": ("People painted over a nearer person or object", ".1%"),
    "nobody_without_ground": ("Photos without ground that get nobody", ".1%"),
    "colour": ("Foreground MSE after harmonizing, over before", ".2f"),
    "colour_trained_kind": ("… on recolourings of the kind trained on", ".2f"),
    "colour_curves": ("… on random tone curves (not trained on)", ".2f"),
    "colour_transfer": ("… on another person's colours (not trained on)", ".2f"),
    "placed": ("People placed of those asked for, where there is room", ".1%"),
    "height_placed": ("Median height placed, of the photo's", ".1%"),
    "tallest_placed": ("Median height of each picture's tallest", ".1%"),
    "someone_prominent": ("Pictures with someone 15% of the photo's height or more", ".1%"),
    "flawless_familiar": ("Pictures with no visible defect: scenes and photos (model-labelled)", ".1%"),
    "flawless_unseen": ("Pictures with no visible defect: unseen val photos (model-labelled)", ".1%"),
}
_HEATMAPS = 8
_STYLE = """body{font:15px/1.5 system-ui,sans-serif;margin:2em auto;max-width:1400px;padding:0 1em}
table{border-collapse:collapse;width:100%}td,th{padding:4px 8px;border-bottom:1px solid #ddd;text-align:left}
img{max-width:100%}.sheet{table-layout:fixed}.sheet td{padding:2px}"""


def evaluate(
    data: EvaluationData, pool: Pool, scenes: list[Path], others: list[Path], out: Path
) -> tuple[Table, dict[str, Table]]:
    """The measures of the methods, and the further tables by title."""
    boxes = Boxes.measure(data)
    pictures = Pictures.make(data, pool, scenes, others, out / "review")
    figures: Table = {
        "position_correlation": boxes.figures(0),
        "size_correlation": boxes.figures(1),
        "height_on_strips": heights.on_strips(data),
        "height_among_neighbours": heights.among_neighbours(data),
        **footing.measure(data),
        **colour.measure(data),
        **pictures.figures(),
    }
    transfer = correspondence.Transfer.measure(data)
    tables = {
        "Cut-outs: mean Jaccard with COCO's outline": cutouts.measure(data),
        "Keypoint transfer: PCK at 0.1 of the box": transfer.figures(),
        "Tags of a cut-out": correspondence.uses(data),
    }
    facts = {"photos": len(data.val), "skipped": data.skipped, "unreviewed": pictures.unreviewed}
    write_whole(
        out / "figures.json",
        json.dumps({**facts, "published": PUBLISHED, "figures": figures, "tables": tables}, indent=2).encode(),
    )
    sheet = [[_picture(row[name]) for name in METHODS] for row in pictures.sheet]
    further = "".join(f"<h2>{escape(title)}</h2>{_table(grid(t)[0], grid(t)[1:])}" for title, t in tables.items())
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Passerby evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_STYLE}</style>
<h1>Passerby evaluation</h1>
<p>On {len(data.val)} photos of val; {data.skipped} were skipped because they were trained on or are in the pool.
Brackets give 95% bootstrap intervals over photos, then the number of samples. The prior never sees the photo.
{pictures.unreviewed} pictures in review/ have no verdict yet.</p>
{_table(["Measure", *COLUMNS.values()], [[escape(cell) for cell in row] for row in rows(figures)])}
{further}
<h2>Warps (Figure 6 of Sevilmis and Kimia)</h2>{_warps(transfer.warps)}
<h2>Distributions of boxes (the paper's Figure 5)</h2>{_histograms(boxes)}
<h2>Location heatmaps (Figure 6)</h2>{_heatmaps(pictures)}
<h2>Every method, three people each</h2>{_table([escape(m.label) for m in METHODS.values()], sheet, "sheet")}"""
    write_whole(out / "report.html", page.encode())
    return figures, tables


def _cell(found: Estimate | None, form: str) -> str:
    return f"{found['value']:{form}} ({found['low']:{form}}–{found['high']:{form}}; {found['n']})" if found else ""


def grid(table: Table) -> list[list[str]]:
    columns = list(dict.fromkeys(name for row in table.values() for name in row))
    return [
        ["", *columns],
        *([title, *(_cell(row.get(name), ".3f") for name in columns)] for title, row in table.items()),
    ]


def rows(figures: Table) -> list[list[str]]:
    return [
        [title, *(_cell(figures[key].get(name), form) for name in COLUMNS)]
        for key, (title, form) in MEASURES.items()
        if key in figures
    ]


def _table(head: list[str], body: list[list[str]], kind: str = "") -> str:
    lines = ["".join(f"<th>{cell}" for cell in head), *("".join(f"<td>{cell}" for cell in row) for row in body)]
    return f'<table class="{kind}"><tr>{"<tr>".join(lines)}</table>'


def _histograms(boxes: Boxes) -> str:
    plot = Plot(figsize=(14, 5.8), layout="constrained")
    for axis, (row, labels) in enumerate(zip(plot.subplots(2, 5), (("x", "y"), ("width", "height")), strict=True)):
        for axes, (name, counts) in zip(row, boxes.histograms(axis).items(), strict=True):
            axes.imshow(counts, extent=(0, 1, 1, 0), cmap="magma")
            axes.set(title=COLUMNS.get(name, f"true boxes of {name}"), xlabel=labels[0], ylabel=labels[1])
    return _embed(plot)


def _heatmaps(pictures: Pictures) -> str:
    plot = Plot(figsize=(14, 11), layout="constrained")
    shown = pictures.heatmaps[:: max(len(pictures.heatmaps) // _HEATMAPS, 1)][:_HEATMAPS]
    panels = [(view, name, heat) for view, maps in shown for name, heat in maps.items()]
    for number, (view, name, heat) in enumerate(panels):
        axes = plot.add_subplot(4, 4, number + 1)
        axes.imshow(view)
        axes.imshow(heat, extent=(0, view.shape[1], view.shape[0], 0), cmap="turbo", alpha=0.5, vmin=0)
        axes.set(title=name, xticks=[], yticks=[])
    return _embed(plot)


def _warps(pairs: list[dict[str, Array]]) -> str:
    plot = Plot(figsize=(14, 2.4 * max(len(pairs), 1)), layout="constrained")
    for row, pair in enumerate(pairs):
        for column, (name, pixels) in enumerate(pair.items(), 1):
            axes = plot.add_subplot(len(pairs), len(pair), row * len(pair) + column, xticks=[], yticks=[])
            axes.imshow(pixels)
            axes.set_title(name, fontsize=9)
    return _embed(plot)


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
