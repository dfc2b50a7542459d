"""The mean Jaccard of SAM's own choice, the ranker's and the best proposal, for each kind of box."""

import numpy as np

from compositor.core.geometry import Array
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Table, estimate_with_interval
from compositor.research.training import ranker
from compositor.research.training.ranker_examples import CASES, Examples, examples


def measure(data: EvaluationData) -> Table:
    """Cross-validated by photo on `train`; and the shipped ranker on `val`."""
    trained = examples(data.train[: data.limit], data.cache / "proposals", data.networks)
    held_out = examples(data.val, data.cache / "proposals", data.networks)
    table: Table = {}
    if len(np.unique(trained.photos)) >= ranker.FOLDS:
        table |= _rows("train", trained, ranker.cross_validated(trained))
    if len(held_out.photos):
        table |= _rows("val", held_out, ranker.chosen(held_out))
    return table


def _rows(split: str, found: Examples, chosen: Array) -> Table:
    choices = {"SAM's own": found.jaccard[..., 0], "ranker": chosen, "best": found.jaccard.max(-1)}
    cases = {f"{case} box": [index] for index, case in enumerate(CASES)} | {"all four": list(range(len(CASES)))}
    return {
        f"{split}, {who}: {case}": {
            name: estimate_with_interval(
                zip(found.photos[kept], values[kept][:, columns].mean(1), strict=True), np.mean
            )
            for name, values in choices.items()
        }
        for who, kept in (("everyone", np.ones_like(found.clean)), ("whole and unoccluded", found.clean))
        for case, columns in cases.items()
    }
