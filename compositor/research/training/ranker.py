"""Trains the proposal ranker as a structured predictor, whose loss is the Jaccard that a wrong choice gives up."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from compositor.core.coco import CocoError, CocoPhoto
from compositor.core.geometry import Array
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.people.ranker import inputs, scores
from compositor.research.training.ranker_examples import Examples, examples

FOLDS = 5
_WIDTH = 64
_BATCH = 64
_SOFTNESS = 0.02
_DECAY = 0.3


def fit(features: Array, jaccard: Array, epochs: int = 30) -> dict[str, Array]:
    """The ranker's tensors, from (..., proposals, F) features and the (..., proposals) Jaccard of each proposal.

    The loss is a smoothed structured hinge with margin rescaling (Tsochantaridis et al., 2005), plus a regression on
    the Jaccard.
    """
    sets = inputs(features.reshape(-1, *features.shape[-2:]))
    mean = sets.mean((0, 1))
    spread = sets.std((0, 1)) + 1e-3
    x = torch.tensor((sets - mean) / spread).clip(-4, 4)
    y = torch.tensor(jaccard.reshape(len(sets), -1))
    torch.manual_seed(0)
    hidden = torch.nn.Linear(x.shape[-1], _WIDTH)
    out = torch.nn.Linear(_WIDTH, 1, bias=False)
    optimizer = torch.optim.AdamW([*hidden.parameters(), *out.parameters()], weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=epochs * -(-len(x) // _BATCH) + 2)
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(_BATCH):
            score = out(functional.dropout(hidden(x[batch]).relu(), 0.1))[..., 0]
            true = y[batch]
            regret = true.amax(1, keepdim=True) - true
            rival, best = (((score + sign * regret) / _SOFTNESS).logsumexp(1) for sign in (1, -1))
            loss = _SOFTNESS * (rival - best).mean() + functional.smooth_l1_loss(score, true, beta=0.1)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    learned = {"hidden": hidden.weight.T, "bias": hidden.bias, "out": out.weight[0]}
    return {"mean": mean, "spread": spread, **{name: value.detach().numpy() for name, value in learned.items()}}


def chosen(found: Examples, tensors: dict[str, Array] | None = None) -> Array:
    """(people, cases): the Jaccard of the proposal that the ranker picks. `tensors` default to the shipped ones."""
    return np.take_along_axis(found.jaccard, scores(found.features, tensors).argmax(-1)[..., None], -1)[..., 0]


def cross_validated(found: Examples) -> Array:
    """As `chosen`, with each person scored by a ranker that was trained without their photo."""
    folds = np.unique(found.photos, return_inverse=True)[1] % FOLDS
    result = np.zeros(found.jaccard.shape[:2])
    for held in (folds == fold for fold in np.unique(folds)):
        result[held] = chosen(found, fit(found.features[~held], found.jaccard[~held]))[held]
    return result


def train(photos: list[CocoPhoto], cache: Path, weights: Weights, epochs: int = 30) -> None:
    """Train on the photos' outlined people, and write the ranker to `weights`. Proposals are kept under `cache`."""
    found = examples(photos, cache / "proposals", Networks())
    if not len(found.photos):
        raise CocoError("Nobody in these photos has an outline by COCO's annotators.")
    weights.write(fit(found.features, found.jaccard, epochs), set(found.photos.tolist()))
