"""How much of a recolouring the colour network undoes, without being told where the person came from."""

from collections import defaultdict

import cv2
import numpy as np
from tqdm import tqdm

from compositor.analysis.light_features import body_samples, statistics
from compositor.core.geometry import Array
from compositor.lighting.harmonize import body_features, harmonize
from compositor.render.colour import recolour
from compositor.render.layers import to_bytes
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Estimate, Samples, estimate_with_interval, ratio_of_sums
from compositor.research.training.light import bodies, relight


def measure(data: EvaluationData) -> dict[str, dict[str, Estimate | None]]:
    """Foreground MSE after, over before: for the kind trained on, for two that are not, and for all three."""
    random = np.random.default_rng(0)
    people = [
        (photo.id, pixels[inside].astype(np.float32) / 255, statistics(around))
        for photo in tqdm(data.val, "Recolouring people")
        for pixels, inside, around in bodies(photo)
    ]
    samples: dict[str, Samples] = defaultdict(list)
    for photo, true, place in people:
        kinds = {
            "colour_trained_kind": relight(true[None], random)[0],
            "colour_curves": _curves(true, random),
            "colour_transfer": _transfer(true, people[random.integers(len(people))][1]),
        }
        for kind, shown in kinds.items():
            body = body_samples(to_bytes(shown), np.ones(len(shown), bool))
            errors = [
                np.square(values - true).mean()
                for values in (recolour(shown, harmonize(body_features(body), place).colour), shown)
            ]
            samples[kind].append((photo, errors))
            samples["colour"].append((photo, errors))
    return {
        kind: {
            "default": estimate_with_interval(rows, ratio_of_sums),
            "paper": estimate_with_interval([(photo, (before, before)) for photo, (_, before) in rows], ratio_of_sums),
        }
        for kind, rows in samples.items()
    }


def _curves(rgb: Array, random: np.random.Generator) -> Array:
    """A random rising tone curve through five points, a little different for each channel."""
    knots = np.linspace(0, 1, 5)
    shifts = random.normal(0, 0.1) + random.normal(0, 0.06, (1, 5)) + random.normal(0, 0.04, (3, 5))
    levels = np.sort((knots + shifts).clip(0, 1))
    return np.column_stack([np.interp(rgb[:, c], knots, levels[c]) for c in range(3)]).astype(np.float32)


def _transfer(rgb: Array, other: Array) -> Array:
    """Another person's mean and spread in Lab (Reinhard et al., 2001), as harmonization data sets are made."""
    own, theirs = (cv2.cvtColor(values[None], cv2.COLOR_RGB2Lab)[0] for values in (rgb, other))
    moved = (own - own.mean(0)) * (theirs.std(0) + 1) / (own.std(0) + 1) + theirs.mean(0)
    return cv2.cvtColor(moved[None], cv2.COLOR_Lab2RGB)[0].clip(0, 1)
