"""Learns the fit of people to spots, so that each person of the starter pool is likeliest in their own spot."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from compositor.core.document import Credit
from compositor.core.geometry import Array
from compositor.networks.weights import Weights
from compositor.who.affinity import person_features
from compositor.who.descriptors import DINO
from compositor.who.manifest import Entry, Manifest
from compositor.who.pool import Candidate
from compositor.who.roster import Roster
from compositor.who.sources import COCO

_COMPONENTS = (12, 32)
"""A spot's light and its context are reduced to this many principal components."""
_PENALTY = 0.01
"""On the squared weights."""
_FOLDS = 5


def train(manifest: Manifest, weights: Weights) -> None:
    """Writes the maps that `who.affinity` reads, and the share of people whom a held-out spot's own outranks."""
    entries = [entry for entry in manifest.entries if entry.tags.surroundings]
    contexts = manifest.embeddings(DINO.name)
    people = person_features(Roster([_candidate(entry) for entry in entries]))
    spots = np.array([np.concatenate([np.array(entry.tags.surroundings), contexts[entry.key]]) for entry in entries])
    ids = np.array([entry.photo_id for entry in entries])
    shares = []
    for fold in range(_FOLDS):
        held = ids % _FOLDS == fold
        maps = fitted(people[~held], spots[~held])
        scores = (spots[held] - maps["spot_mean"]) @ maps["spot_map"] @ np.nan_to_num(people - maps["person_mean"]).T
        own = scores[np.arange(held.sum()), np.flatnonzero(held)]
        shares += (scores < own[:, None]).mean(1).tolist()
    photos = {entry.photo_id for entry in entries if entry.collection == COCO.name}
    weights.write(fitted(people, spots), photos, people=len(ids), outranked=round(float(np.mean(shares)), 3))


def fitted(people: Array, spots: Array) -> dict[str, Array]:
    """The maps under which the nth of (N, P) people and the nth of (N, S) spots best pick each other out."""
    person_mean = np.nanmean(people, 0)
    spot_mean = spots.mean(0)
    people = np.nan_to_num(people - person_mean)
    basis = _basis(spots - spot_mean)
    reduced = (spots - spot_mean) @ basis

    def loss(flat: Array) -> tuple[float, Array]:
        scores = reduced @ flat.reshape(reduced.shape[1], -1) @ people.T
        logs = [log_softmax(scores, axis) for axis in (0, 1)]
        errors = (np.exp(logs[0]) + np.exp(logs[1])) / 2 - np.eye(len(scores))
        value = -np.mean([np.diag(log) for log in logs]) + _PENALTY * flat @ flat
        return value, (reduced.T @ errors @ people).ravel() / len(scores) + 2 * _PENALTY * flat

    best = minimize(loss, np.zeros(reduced.shape[1] * people.shape[1]), jac=True, method="L-BFGS-B").x
    return {"person_mean": person_mean, "spot_mean": spot_mean, "spot_map": basis @ best.reshape(reduced.shape[1], -1)}


def _basis(spots: Array) -> Array:
    """(S, K): from centred spots to the principal components of their light and context, the first of unit size."""
    columns = []
    for part, count in zip((np.s_[: -DINO.length], np.s_[-DINO.length :]), _COMPONENTS, strict=True):
        _, sizes, directions = np.linalg.svd(spots[:, part], full_matrices=False)
        block = np.zeros((spots.shape[1], len(directions[:count])))
        block[part] = directions[:count].T * np.sqrt(len(spots)) / sizes[0]
        columns.append(block)
    return np.hstack(columns)


def _candidate(entry: Entry) -> Candidate:
    credit = Credit(source=entry.source, licence=entry.licence)
    return Candidate(entry.key, {}, credit, (int(entry.box.width), int(entry.box.height)), entry.tags, False, 0)
