"""What a data set holds, for its maker to look over: distributions, a contact sheet and the credits."""

import io
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files as package_files
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from PIL import Image, ImageDraw

from compositor.core.document import Credit
from compositor.core.geometry import Box, Transform
from compositor.dataset.labels import Annotation
from compositor.dataset.recipe import Recipe
from compositor.dataset.variants import Record

FILES = ("report.html", "contact-sheet.jpg", "credits.txt")
_COLUMNS = 4
_ROWS = 6
_TILE = (400, 300)
_COLOURS = {"added": "#00e050", "carried": "#30a0ff", "ignored": "#ff4040"}
_SHARE_TITLES = {
    "visible": "Share in sight",
    "occlusion": "Share behind the photo's objects",
    "overlap": "Share behind other added people",
    "truncation": "Share beyond the frame",
}


class Split(NamedTuple):
    name: str
    records: dict[Path, Record]
    """By each picture's file."""

    def annotations(self, kind: str) -> list[Annotation]:
        """Those of one kind: `added`, `carried` or `ignored`."""
        return [one for record in self.records.values() for one in record.annotations if kind_of(one) == kind]

    @property
    def counts(self) -> dict[str, int]:
        added = self.annotations("added")
        return {
            "Pictures": len(self.records),
            "People asked for": sum(record.asked for record in self.records.values()),
            "People added": len(added),
            "Different people": len({one["segment"] for one in added}),
            "Labels carried over": len(self.annotations("carried")),
            "Ignore regions": len(self.annotations("ignored")),
        }


def kind_of(annotation: Annotation) -> str:
    if "source_id" in annotation:
        return "carried"
    return "ignored" if annotation["iscrowd"] else "added"


def files(splits: list[Split], recipe: Recipe) -> dict[str, bytes]:
    """The content of each of FILES."""
    records = {path: record for split in splits for path, record in split.records.items()}
    uses: Counter[Credit] = Counter(credit for record in records.values() for credit in record.credits.values())
    terms = Counter(record.terms for record in records.values() if record.terms)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.from_string(package_files(__package__).joinpath("report.html").read_text("utf-8")).render(
        splits={split.name: split.counts for split in splits},
        recipe=recipe,
        histograms=_histograms(list(records.values())),
        colours=_COLOURS,
        uses=uses.most_common(),
        terms=terms,
    )
    credits = [
        "Composite pictures. People cut out and adapted from:",
        *sorted(map(str, uses)),
        *(f"For {count:,} of the pictures: {text}" for text, count in terms.items()),
    ]
    contents = (page.encode(), contact_sheet(records), "".join(f"{line}\n" for line in credits).encode())
    return dict(zip(FILES, contents, strict=True))


def contact_sheet(records: dict[Path, Record]) -> bytes:
    """A JPEG of pictures from all over the set, with their boxes."""
    paths = list(records)
    chosen = np.linspace(0, len(paths) - 1, min(len(paths), _COLUMNS * _ROWS)).round().astype(int)
    rows = max(-(-len(chosen) // _COLUMNS), 1)
    sheet = Image.new("RGB", (_COLUMNS * _TILE[0], rows * _TILE[1]), "#202020")
    for place, index in enumerate(chosen):
        with Image.open(paths[index]) as tile:
            whole = tile.size
            tile.thumbnail((_TILE[0] - 4, _TILE[1] - 4))
            to_tile = Transform.between(whole, tile.size)
            pen = ImageDraw.Draw(tile)
            for annotation in records[paths[index]].annotations:
                if (box := Box.from_xywh(*annotation["bbox"])).area:
                    pen.rectangle(to_tile.box(box), outline=_COLOURS[kind_of(annotation)])
            row, column = divmod(place, _COLUMNS)
            left = column * _TILE[0] + (_TILE[0] - tile.width) // 2
            sheet.paste(tile, (left, row * _TILE[1] + (_TILE[1] - tile.height) // 2))
    content = io.BytesIO()
    sheet.save(content, "JPEG", quality=90, subsampling=0)
    return content.getvalue()


def _histograms(records: list[Record]) -> dict[str, dict[str, int]]:
    """By title, the count for each bar's label."""
    added = [[one for one in record.annotations if kind_of(one) == "added"] for record in records]
    everyone = [one for people in added for one in people]
    sizes = [
        one["full_bbox"][3] / record.image["height"]
        for record, people in zip(records, added, strict=True)
        for one in people
    ]
    return {
        "Added people in a picture": {str(count): n for count, n in sorted(Counter(map(len, added)).items())},
        "Height, as a share of the picture's": _in_tenths(sizes),
        **{title: _in_tenths([one[name] for one in everyone]) for name, title in _SHARE_TITLES.items()},
    }


def _in_tenths(values: Sequence[float]) -> dict[str, int]:
    """Exactly 0 has a bar of its own, and so has exactly 1."""
    bars: Counter[str] = Counter()
    for value in sorted(values):
        tenth = int(round(10 * value, 6))
        bars[f"{value:.0%}" if value in {0, 1} else f"{10 * tenth}–{10 * tenth + 10}%"] += 1
    return dict(bars)
