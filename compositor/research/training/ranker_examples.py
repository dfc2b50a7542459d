"""Proposals for people whom COCO's annotators outlined, from boxes that are jittered into the paper's four cases."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.files import whole_file
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.networks.bundle import Networks
from compositor.networks.catalogue import SAM
from compositor.people.proposals import Proposer, window_around

CASES = ("wrong", "part", "loose", "tight")
_MIN_HEIGHT = {True: 100, False: 200}
"""In pixels, for whole people and for the rest."""


class Examples(NamedTuple):
    """One row for each person, and one column for each case."""

    features: Array
    """(people, cases, proposals, F)."""
    jaccard: Array
    """(people, cases, proposals). The first proposal is SAM's own choice."""
    photos: Array
    """(people,): the id of each one's photo."""
    clean: Array
    """(people,) bool: whole, and passing the three filters of Tan et al."""


def jittered(photo: CocoPhoto, person: Instance) -> list[Box]:
    """A box for each of CASES. The wrong one lies beside the person, and on as little of anyone else as can be."""
    box = person.box
    random = np.random.default_rng([photo.id, round(abs(person.box.x0))])
    sides = np.array([box.width, box.height] * 2)

    def moved(shares: object) -> Box:
        return Box(*(np.array(box) + sides * np.array(shares)).tolist()).snapped(photo.size)

    shifts = [(random.choice([-1, 1]) * random.uniform(0.7, 1.1), random.uniform(-0.25, 0.25)) for _ in range(8)]
    wrong = min(
        (moved(shift * 2) for shift in shifts),
        key=lambda b: box.area - b.area + sum(b.overlap(other.box) for other in photo.people if other is not person),
    )
    share = random.uniform(0.45, 0.65)
    top = (1 - share) * random.choice([0, 0, 0.5, 1])
    boxes = [
        wrong,
        moved([random.uniform(0, 0.15), top, -random.uniform(0, 0.15), top + share - 1]),
        moved(random.uniform(0.12, 0.4, 4) * [-1.5, -0.7, 1.5, 0.7]),
        moved(random.normal(0, 0.025, 4)),
    ]
    return [jitter if jitter.area else box for jitter in boxes]


def outlined_people(photos: list[CocoPhoto]) -> list[tuple[CocoPhoto, Instance]]:
    """Everybody whom COCO's annotators outlined, and who is tall enough to learn from."""
    return [(o, p) for o in photos for p in o.people if p.outlined and p.box.height >= _MIN_HEIGHT[p.is_whole]]


def examples(photos: list[CocoPhoto], folder: Path, networks: Networks) -> Examples:
    """The proposals for the `outlined_people`. Each person's are cached as a file in `folder`."""
    rows = []
    for photo, person in tqdm(outlined_people(photos), "Proposing masks"):
        path = folder / f"{photo.key(person)}-{SAM.revision[:8]}.npz"
        if not path.exists():
            with whole_file(path) as file:
                np.savez(file, allow_pickle=False, **_propose(photo, person, networks))
        stored = np.load(path)
        clean = person.is_whole and person in photo.unobstructed_people()
        rows.append((stored["features"], stored["jaccard"], photo.id, clean))
    return Examples(*(np.array([row[column] for row in rows]) for column in range(4)))


def _propose(photo: CocoPhoto, person: Instance, networks: Networks) -> dict[str, Array]:
    """One person's `features` and `jaccard`.

    The four cases share one pass of SAM's encoder, around the tight box. No feature tells where in that window a mask
    lies, so the window gives nothing away.
    """
    boxes = jittered(photo, person)
    window = window_around(boxes[-1], photo.size)
    whole = photo.mask(person)
    true = window.crop(whole)
    proposer = Proposer(networks, window.crop(photo.pixels()))
    inward = Transform.into(window, size_of(true))
    found = [proposer.around(inward.box(box)) for box in boxes]

    def jaccard(logits: Array) -> float:
        mask = resize(logits, size_of(true)) > 0
        shared = np.count_nonzero(mask & true)
        return float(shared) / max(int(mask.sum() + whole.sum() - shared), 1)

    return {
        "features": np.array([proposals.features for proposals in found]),
        "jaccard": np.array([[jaccard(logits) for logits in proposals.logits] for proposals in found], np.float32),
    }
