"""Trains the probe that tells direct sunlight, on the photos whose light the pool's review labelled."""

import json

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from compositor.geometry import Array
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.photo import Photo
from compositor.render.sun import sun_features
from compositor.scene import Scene
from compositor.training.coco import CocoPhoto
from compositor.training.starter import REVIEW

_PENALTY = 60


def examples(photos: list[CocoPhoto]) -> tuple[list[int], Array, Array]:
    """The labelled photos' ids, their features, and the share of their people who stand in the sun."""
    review, networks = json.loads(REVIEW.read_bytes()), Networks()
    sunny = {p: [review[key]["light"] == "sun" for key in map(p.key, p.people) if key in review] for p in photos}
    labelled = [photo for photo in photos if sunny[photo]]
    features = [sun_features(Scene.of(Photo(p.pixels()), networks)) for p in tqdm(labelled, "Reading the light")]
    return [photo.id for photo in labelled], np.array(features), np.array([np.mean(sunny[p]) for p in labelled])


def fit(features: Array, labels: Array) -> Array:
    """Ridge logistic regression: a weight for each feature, then the bias."""
    mean, spread = features.mean(0), features.std(0) + 1e-6
    standard = np.column_stack([(features - mean) / spread, np.ones(len(features))])

    def loss(w: Array) -> tuple[float, Array]:
        logits = standard @ w
        value = (np.logaddexp(0, logits) - labels * logits).sum() + _PENALTY * w @ w / 2
        return value, standard.T @ (expit(logits) - labels) + _PENALTY * w

    w = minimize(loss, np.zeros(standard.shape[1]), jac=True, method="L-BFGS-B").x
    return np.append(w[:-1] / spread, w[-1] - w[:-1] @ (mean / spread))


def train(photos: list[CocoPhoto], weights: Weights) -> None:
    ids, features, labels = examples(photos)
    weights.write({"probe": fit(features, labels).astype(np.float32)}, set(ids))
