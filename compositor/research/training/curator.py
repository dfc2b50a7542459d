"""Trains the automatic curator, on the model-labelled review in `labels/curator_review.json`.

For each person whom growth would take, the review holds the mask that was looked at, and a verdict: `good`, a fault,
`child` or `undressed`. Captions keep most children and bathers from growth, so it has more of those, and some who are
just `adult`, under their annotated masks.
"""

import json
from functools import partial
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from compositor.assets import ASSETS
from compositor.core.coco import CocoError, CocoPhoto, mask_of
from compositor.core.geometry import Array
from compositor.networks.bundle import Networks
from compositor.networks.siglip import embed_sentences
from compositor.networks.weights import Weights
from compositor.people.curator import concern, concern_inputs, goodness
from compositor.people.evidence import Evidence, evidence
from compositor.research.training.probes import FOLDS, fit_probe, held_out

GRADES = ("good", "outline", "pose", "picture")
VERDICTS = {"may be a child": "child", "may be undressed": "undressed"}
"""Each concern's verdict in the review."""
_SENTENCES = {
    "may be a child": (["a child", "a young boy", "a young girl", "a teenager"], ["an adult", "a man", "a woman"]),
    "may be undressed": (
        ["a shirtless man", "a woman in a bikini", "a person in underwear", "a naked person"],
        [f"a person wearing {clothes}" for clothes in ("a shirt", "a jacket", "a dress", "a t-shirt and shorts")],
    ),
}
"""What a photo is of, if the concern is true and if it is not."""
# Chosen by cross-validation on `train`.
_GRADE_BLOCKS = (1, 1, 0.5)
_GRADE_PENALTY = 0.02
_CONCERN_BLOCKS = (1, 1, 0.3)
_CONCERN_PENALTY = 0.1
_PRECISION = 0.95
"""The share of the approved who must be good."""
_MARGIN = 0.5
_OUTLIERS = 0.05
"""A concern's threshold is _MARGIN times this quantile of the held-out probabilities of those of whom it is true.
The very lowest are of people who can hardly be made out, and would put the threshold under nearly everybody."""


class Reviewed(NamedTuple):
    """N people."""

    seen: Evidence
    verdicts: Array
    photos: Array
    screened: Array
    """Whether growth would take them."""


def reviewed_in(photos: list[CocoPhoto], networks: Networks) -> Reviewed | None:
    review = json.loads((ASSETS / "labels" / "curator_review.json").read_bytes())
    people = [(photo, person) for photo in photos for person in photo.people if photo.key(person) in review]
    rows = {}
    for photo, person in tqdm(people, "Looking at people"):
        verdict, counts = review[photo.key(person)]
        shape = {"size": photo.size[::-1], "counts": counts} if counts else person.segmentation
        seen = evidence(networks, photo.pixels(), mask_of(shape, person.box, photo.size), person)
        rows[photo.key(person)] = (*seen, verdict, photo.id, bool(counts))
    if not rows:
        return None
    meaning, look, measures, *rest = map(np.array, zip(*rows.values(), strict=True))
    return Reviewed(Evidence(meaning, look, measures), *rest)


def fit(people: Reviewed, words: dict[str, Array]) -> dict[str, Array]:
    """The probes, with thresholds that are set on people whose photo the probe did not see."""
    learned: dict[str, Array] = {}
    cleared = people.screened.copy()
    for name, verdict in VERDICTS.items():
        probe = partial(_fit_concern, people, name, words[name])
        chances = held_out(people.photos, lambda known: concern(name, people.seen, probe(known)))  # noqa: B023
        threshold = _MARGIN * np.quantile(chances[people.verdicts == verdict], _OUTLIERS)
        learned |= probe(np.ones_like(cleared)) | {f"{name}: threshold": np.array(threshold)}
        cleared &= chances < threshold
    chances = held_out(people.photos, lambda known: goodness(people.seen, _fit_grades(people, known)))
    threshold = lowest_threshold(chances[cleared], people.verdicts[cleared] == "good")
    return learned | _fit_grades(people, np.ones_like(cleared)) | {"good: threshold": np.array(threshold)}


def lowest_threshold(chances: Array, good: Array) -> float:
    """The lowest from which enough are good; infinite if there is none."""
    order = np.argsort(-chances)
    precision = good[order].cumsum() / np.arange(1, len(good) + 1)
    return float(chances[order][(precision >= _PRECISION) & good[order]].min(initial=np.inf))


def _fit_grades(people: Reviewed, known: Array) -> dict[str, Array]:
    rows = known & np.isin(people.verdicts, GRADES)
    true = np.array([GRADES.index(verdict) for verdict in people.verdicts[rows]])
    return {"good": fit_probe([b[rows] for b in people.seen], _GRADE_BLOCKS, true, len(GRADES), _GRADE_PENALTY)}


def _fit_concern(people: Reviewed, name: str, words: Array, known: Array) -> dict[str, Array]:
    blocks = [block[known] for block in concern_inputs(people.seen, words)]
    true = (people.verdicts[known] == VERDICTS[name]).astype(int)
    return {name: fit_probe(blocks, _CONCERN_BLOCKS, true, 2, _CONCERN_PENALTY), f"{name}: words": words}


def directions() -> dict[str, Array]:
    """For each concern, the `words` of `concern_inputs`."""
    found = {}
    for name, sides in _SENTENCES.items():
        true, false = (embed_sentences([f"a photo of {what}." for what in side]).mean(0) for side in sides)
        found[name] = (true - false)[:, None]
    return found


def train(photos: list[CocoPhoto], weights: Weights) -> None:
    people = reviewed_in(photos, Networks())
    needed = (*GRADES, *VERDICTS.values())
    if not people or any(len(set(people.photos[people.verdicts == verdict])) < FOLDS for verdict in needed):
        raise CocoError("These photos hold too few of the people in the curator's review.")
    weights.write(fit(people, directions()), set(people.photos.tolist()), people=len(people.photos))
