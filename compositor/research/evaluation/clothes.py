"""Measures the parser and the recolouring, on the people of Clothing Co-Parsing that were not trained on."""

from collections import defaultdict

import cv2
import numpy as np
from tqdm import tqdm

from compositor.core.geometry import size_of
from compositor.core.outfit import GARMENTS, Outfit, Part, decode_parts
from compositor.networks.bundle import Networks
from compositor.people.parsing import parse
from compositor.render.clothes import dressed
from compositor.research.clothing import Clothing, Dressed
from compositor.research.evaluation.statistics import Samples, Table, estimate_with_interval, ratio_of_sums
from compositor.research.training.parser import at_height, with_skin_tone

_DYE = (0.1, 0.6, 0.3)
"""A green that hardly anything has, so that whatever is recoloured changes."""
_VISIBLE = 12
"""A pixel counts as changed if one of its channels moves by more levels than this."""
_OUTLINE_SLACK = 0.005
"""The set's outlines are taken to be this loose, in heights of the person, and pixels so near one are not counted."""


def measure(clothing: Clothing, networks: Networks, limit: int | None = None) -> Table:
    samples: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    for number in tqdm(clothing.held_out[:limit], "Parsing people"):
        person = clothing.read(number)
        views = {
            "as taken": person,
            "skin darkened": with_skin_tone(person, 0.4),
            "160 px tall": at_height(person, 160, 80),
        }
        for column, view in views.items():
            for row, counts in _counts(view, parse(networks, view.rgba)).items():
                samples[row][column].append((int(number), counts))
    return {
        row: {column: estimate_with_interval(found, ratio_of_sums) for column, found in columns.items()}
        for row, columns in samples.items()
    }


def _counts(person: Dressed, parts: str) -> dict[str, tuple[int, int]]:
    """For each measure, the pixels that count and the pixels in all."""
    solid = person.rgba[..., 3] > 127
    found = cv2.resize(decode_parts(parts), size_of(solid), interpolation=cv2.INTER_NEAREST_EXACT)
    new = dressed(person.rgba, Outfit(parts=parts, upper=_DYE, lower=_DYE))
    changed = cv2.absdiff(new, person.rgba).max(-1) > _VISIBLE
    slack = np.ones((2 * round(_OUTLINE_SLACK * len(solid)) + 1,) * 2, np.uint8)
    counts = {}
    for part in (Part.SKIN, Part.HAIR, *GARMENTS.values()):
        true = (person.labels == part) & solid
        ours = (found == part) & solid
        inner = cv2.erode(true.astype(np.uint8), slack) > 0
        counts[f"{part.name.lower()}: IoU"] = ((true & ours).sum(), (true | ours).sum())
        counts[f"{part.name.lower()}: share recoloured"] = (changed[inner].sum(), inner.sum())
    return counts
