"""The critic: how well a linear probe on DINOv2 tells our swapped-in people from the real ones that they replace.

An AUC of 1 means always, and 0.5 no better than chance. The probe is trained afresh on every run.
"""

import numpy as np
import torch
from tqdm import tqdm
from transformers import Dinov2Model

from compositor.core.geometry import Array, Transform
from compositor.networks import runtime
from compositor.networks.catalogue import DINO
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Estimate, auc, estimate_with_interval
from compositor.research.review.composites import Composites
from compositor.research.review.deck import as_shown
from compositor.research.review.photos import Subject, one_per_photo, subjects_in
from compositor.research.stimuli import SIZE
from compositor.who.critic import BODY, FEET, GRID, crop_around
from compositor.who.pool import Pool

LAYERS = (3, 6, 9, 12)
_FEWEST_PHOTOS = 3
_MOST_PHOTOS = 100
"""Each takes another person from the pool, and casting needs some choice left."""
_BATCH = 16


def measure(data: EvaluationData, pool: Pool) -> Estimate | None:
    """The AUC over one real person and one swap for each suitable photo of `val`. None if there are too few."""
    subjects = one_per_photo([subject for subject in subjects_in(data.val) if subject.replaceable])[:_MOST_PHOTOS]
    if len(subjects) < _FEWEST_PHOTOS:
        return None
    composites = Composites(data, pool, seed=0)
    crops = []
    for subject in tqdm(subjects, "Swapping people"):
        crops.append(_crop(subject, subject.picture(subject.photo.pixels())))
        crops.append(_crop(subject, composites.swap(subject)))
    photos = np.repeat([subject.photo.id for subject in subjects], 2)
    is_composite = np.tile([False, True], len(subjects))
    scores = held_out_scores(features(np.array(crops)), is_composite, photos)
    return estimate_with_interval(zip(photos, zip(scores, is_composite, strict=True), strict=True), auc)


def features(crops: Array) -> Array:
    """From (N, 182, 112, 3) uint8 sRGB to (N, 4608): the class token, mean body and mean feet of each layer."""
    model = runtime.load(Dinov2Model, DINO)
    batches = []
    for start in range(0, len(crops), _BATCH):
        images = runtime.normalised(runtime.tensor(crops[start : start + _BATCH]))
        states = model(images, output_hidden_states=True).hidden_states
        parts = []
        for layer in LAYERS:
            patches = states[layer][:, 1:].unflatten(1, GRID)
            parts += [states[layer][:, 0], patches[BODY].mean((1, 2)), patches[FEET].mean((1, 2))]
        batches.append(runtime.array(torch.cat(parts, 1)))
    return np.concatenate(batches)


def held_out_scores(values: Array, labels: Array, photos: Array) -> Array:
    """(N,) scores for (N, D) features, each from a ridge regression on the bool labels of all other photos.

    Features are standardised, and the penalty is D: the mean of the Gram matrix's diagonal. It was not tuned.
    """
    scores = np.empty(len(values))
    for photo in np.unique(photos):
        held_out = photos == photo
        scaled = (values - values[~held_out].mean(0)) / (values[~held_out].std(0) + 1e-6)
        train = scaled[~held_out]
        targets = labels[~held_out] - labels[~held_out].mean()
        dual = np.linalg.solve(train @ train.T + values.shape[1] * np.eye(len(train)), targets)
        scores[held_out] = scaled[held_out] @ (train.T @ dual)
    return scores


def _crop(subject: Subject, picture: Array) -> Array:
    """The real person's place in a framed picture, as a reviewer would see it, at the size CROP."""
    return crop_around(as_shown(picture), Transform.into(subject.frame, SIZE).box(subject.person.box))
