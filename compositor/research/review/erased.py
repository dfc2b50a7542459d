"""Cuts a real person out of their photo and erases them. Both take seconds, so both are cached."""

import io
from typing import NamedTuple

import numpy as np

from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box
from compositor.editing.removal import erase, shadow_of, widened
from compositor.people.cut import Cut
from compositor.people.detection import carried_by
from compositor.people.matting import matted
from compositor.people.refine import refine
from compositor.research.evaluation.data import EvaluationData
from compositor.research.review.photos import Subject

_SURE = 4
"""A mask's logit for a pixel that is certainly inside."""


class ErasedPerson(NamedTuple):
    cut: Cut
    """The person, with what they carry."""
    background: Array
    """(H, W, 3) uint8 sRGB: the photo without the person and their shadow."""


def erased(data: EvaluationData, subject: Subject) -> ErasedPerson:
    path = data.cache / "review" / f"{subject.key}.npz"
    if not path.exists():
        cut, background = _cut_and_erase(data, subject)
        content = io.BytesIO()
        np.savez_compressed(content, box=np.array(cut.box), rgba=cut.rgba, background=background)
        write_whole(path, content.getvalue())
    with np.load(path) as stored:
        return ErasedPerson(Cut(Box(*stored["box"].tolist()), stored["rgba"]), stored["background"])


def _cut_and_erase(data: EvaluationData, subject: Subject) -> ErasedPerson:
    photo = subject.photo
    person = subject.person
    pixels = photo.pixels()
    window, near = refine(data.networks.sam, pixels, person.box, photo.mask(person), person.keypoints)
    logits = np.full(pixels.shape[:2], -_SURE, np.float32)
    window.crop(logits)[:] = near
    body = logits > 0
    with data.scene(photo.id, photo.pixels) as scene:
        logits[carried_by(scene, pixels, body)] = _SURE
        cut = matted(pixels, Box(0, 0, *photo.size), logits)
        window, filled = erase(scene, pixels, widened(logits > 0) | shadow_of(scene, body))
    background = pixels.copy()
    window.crop(background)[:] = filled
    return ErasedPerson(cut, background)
