"""The paper's measure (section 6.1): how the distribution of predicted boxes compares with that of true ones."""

from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from compositor.core.geometry import Array
from compositor.core.spots import Sampling
from compositor.correspondence.inpaint import inpaint
from compositor.methods import METHODS
from compositor.networks.classes import GRID
from compositor.research.evaluation.data import PLACERS, EvaluationData, seed_for
from compositor.research.evaluation.statistics import Estimate, Samples, correlation, estimate_with_interval
from compositor.research.training.erased import erase_all, paper_examples
from compositor.where.paper_input import classes

PUBLISHED = {"position": 0.9458, "size": 0.9378}
_NOBODY = (-1, -1)


def histogram(cells: Array) -> Array:
    """(GRID, GRID) counts of (N,) cell numbers. Negative numbers, for nobody placed, are left out."""
    return np.bincount(cells[cells >= 0], minlength=GRID * GRID).reshape(GRID, GRID)


@dataclass
class Boxes:
    samples: dict[str, Samples]
    """For each method and person: their true location and size classes, then the predicted ones."""
    train: Array

    @classmethod
    def measure(cls, data: EvaluationData) -> "Boxes":
        examples = paper_examples(data.val, data.cache / "inpainted", inpaint)
        erase_all(examples)
        samples: dict[str, Samples] = {name: [] for name in PLACERS}
        for number, example in enumerate(tqdm(examples, "Boxes on erased photos")):
            true = classes(example.person.box, example.photo.size)
            with data.scene(example.image_path.stem, example.pixels) as scene:
                for name in PLACERS:
                    spots = METHODS[name].place(scene, 1, Sampling(seed_for(name, number))).spots
                    predicted = classes(spots[0].box, scene.size) if spots else _NOBODY
                    samples[name].append((example.photo.id, (*true, *predicted)))
        train = [classes(person.box, photo.size) for photo in data.train for person in photo.unobstructed_people()]
        return cls(samples, np.array(train).reshape(-1, 2))

    def figures(self, axis: int) -> dict[str, Estimate | None]:
        """Correlations of position (axis 0) or of size (1)."""
        result = {
            name: estimate_with_interval(
                samples, lambda rows: correlation(histogram(rows[:, axis]), histogram(rows[:, 2 + axis]))
            )
            for name, samples in self.samples.items()
        }
        train = histogram(self.train[:, axis])
        return result | {
            "true": estimate_with_interval(
                self.samples["paper"], lambda rows: correlation(histogram(rows[:, axis]), train)
            )
        }

    def histograms(self, axis: int) -> dict[str, Array]:
        rows = {
            name: np.array([row for _, row in samples], int).reshape(-1, 4) for name, samples in self.samples.items()
        }
        true = {"val": histogram(rows["paper"][:, axis]), "train": histogram(self.train[:, axis])}
        return true | {name: histogram(rows[name][:, 2 + axis]) for name in rows}
