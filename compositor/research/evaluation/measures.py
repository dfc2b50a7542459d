"""The table of measures that `passerby evaluate` runs. To add one, add a row to MEASURES."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from compositor.research.clothing import Clothing
from compositor.research.evaluation import (
    automatic_cutouts,
    clothes,
    colour,
    correspondence,
    critic,
    curator,
    cutouts,
    detection,
    footing,
    heights,
    illustrations,
    likelihood,
    objects,
    scene,
)
from compositor.research.evaluation.boxes import PUBLISHED, Boxes
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.pictures import Pictures
from compositor.research.evaluation.statistics import Table
from compositor.who.pool import Pool

ROWS = {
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
    "critic": ("Critic's AUC, swapped people against real ones (0.5 is chance)", ".3f"),
    "placed": ("People placed of those asked for, where there is room", ".1%"),
    "height_placed": ("Median height placed, of the photo's", ".1%"),
    "tallest_placed": ("Median height of each picture's tallest", ".1%"),
    "someone_prominent": ("Pictures with someone 15% of the photo's height or more", ".1%"),
}
"""The title and number format of each row of the table of methods."""


@dataclass(frozen=True)
class Inputs:
    data: EvaluationData
    pool: Pool
    scenes: list[Path]
    """People-free photos to compose on."""
    others: list[Path]
    """More backgrounds, which stay out of the contact sheet."""
    clothing: Clothing | None = None


@dataclass
class Findings:
    figures: Table = field(default_factory=dict)
    """Rows of the table of methods, by their keys in ROWS."""
    tables: dict[str, Table] = field(default_factory=dict)
    """Tables with rows and columns of their own, by title."""
    illustrations: dict[str, str] = field(default_factory=dict)
    """HTML, by title."""


def _boxes(inputs: Inputs) -> Findings:
    boxes = Boxes.measure(inputs.data)
    return Findings(
        figures={"position_correlation": boxes.figures(0), "size_correlation": boxes.figures(1)},
        illustrations={"Distributions of boxes (the paper's Figure 5)": illustrations.histograms(boxes)},
    )


def _heights(inputs: Inputs) -> Findings:
    return Findings(
        figures={
            "height_on_strips": heights.on_strips(inputs.data),
            "height_among_neighbours": heights.among_neighbours(inputs.data),
        }
    )


def _pictures(inputs: Inputs) -> Findings:
    pictures = Pictures.make(inputs.data, inputs.pool, inputs.scenes, inputs.others)
    return Findings(
        figures=pictures.figures(),
        illustrations={
            "Location heatmaps (the paper's Figure 6)": illustrations.heatmaps(pictures),
            "Every method, three people each": illustrations.contact_sheet(pictures),
        },
    )


def _keypoints(inputs: Inputs) -> Findings:
    transfer = correspondence.Transfer.measure(inputs.data)
    return Findings(
        tables={"Keypoint transfer: PCK at 0.1 of the box": transfer.figures()},
        illustrations={"Warps (Figure 6 of Sevilmis and Kimia)": illustrations.warps(transfer.warps)},
    )


def _clothes(inputs: Inputs) -> Findings:
    if inputs.clothing is None:
        return Findings()
    table = clothes.measure(inputs.clothing, inputs.data.networks, inputs.data.limit)
    return Findings(tables={"The clothes parser, and recolouring both garments": table})


MEASURES: dict[str, Callable[[Inputs], Findings]] = {
    "boxes": _boxes,
    "likelihood": lambda inputs: Findings(
        tables={"The paper's network: log-likelihood of the true box": likelihood.measure(inputs.data)}
    ),
    "heights": _heights,
    "scene": lambda inputs: Findings(
        tables={"The scene model, against model-labelled photos": scene.measure(inputs.data)}
    ),
    "objects": lambda inputs: Findings(tables={"Objects found": objects.measure(inputs.data)}),
    "footing": lambda inputs: Findings(figures=footing.measure(inputs.data)),
    "colour": lambda inputs: Findings(figures=colour.measure(inputs.data)),
    "critic": lambda inputs: Findings(figures={"critic": {"default": critic.measure(inputs.data, inputs.pool)}}),
    "pictures": _pictures,
    "cutouts": lambda inputs: Findings(
        tables={"Cut-outs: mean Jaccard with COCO's outline": cutouts.measure(inputs.data)}
    ),
    "automatic_cutouts": lambda inputs: Findings(
        tables={"The automatic cut-out: mean Jaccard with COCO's outline": automatic_cutouts.measure(inputs.data)}
    ),
    "keypoints": _keypoints,
    "clothes": _clothes,
    "curator": lambda inputs: Findings(tables={"The automatic curator": curator.measure(inputs.data)}),
    "tags": lambda inputs: Findings(tables={"Tags of a cut-out": correspondence.uses(inputs.data)}),
    "detection": lambda inputs: Findings(tables={detection.TITLE: detection.measure(inputs.data, inputs.pool)}),
}
"""By the name that `--only` takes."""
USUAL = [name for name in MEASURES if name != "detection"]
"""Those that run unless some are named. `detection` trains eighteen detectors."""
