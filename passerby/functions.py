"""The library's four functions. Each does what the command of its name does."""

import operator
from pathlib import Path

from compositor import compose as composing
from compositor.analysis.scene import Scene
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief
from compositor.core.licences import Use
from compositor.editing.masked import erase_masked
from compositor.methods import METHODS
from compositor.networks.bundle import Networks
from compositor.people.everyone import cut_everyone
from compositor.where.report import report
from passerby import pools
from passerby.inputs import FilePath, PhotoLike, mask_from, photo_from
from passerby.results import Analysis, Cutout, Erased, Picture

_NETWORKS = Networks()
"""Each is loaded when first needed, and then kept for the life of the process."""


def compose(
    photo: PhotoLike,
    people: int,
    *,
    seed: int = 0,
    method: str = "default",
    use: str = "personal",
    silhouettes: bool = False,
    pool: FilePath | None = None,
) -> Picture:
    """Add people to a photo. Where there is no room for them all, the picture has fewer, and a note.

    Args:
        photo: A path, a PIL image, or a uint8 array: (H, W) grey, (H, W, 3) RGB or (H, W, 4) RGBA.
        people: How many to add, from 1 to 500.
        seed: One seed gives one picture.
        method: "default", "paper", or one of the paper's baselines.
        use: "personal", "commercial" or "commercial-sharealike". It decides whose licences are allowed.
        silhouettes: Whether to fill each person with white.
        pool: An archive from `passerby pool export`, to cast from in place of the starter pool.
    """
    brief = Brief(
        people=_in_range("people", people, 1, MAX_PEOPLE),
        seed=_in_range("seed", seed, 0, MAX_SEED),
        method=_among("method", method, list(METHODS)),
        use=Use(_among("use", use, list(Use))),
        silhouettes=silhouettes,
    )
    decoded = photo_from(photo)
    cast_from = pools.starter() if pool is None else pools.archive(Path(pool))
    document = composing.compose(Scene.of(decoded, _NETWORKS), brief, cast_from)
    return Picture(document, decoded, cast_from.cutout)


def analyze(photo: PhotoLike) -> Analysis:
    """Find where people can stand in a photo, and how tall they would be."""
    return Analysis(**vars(report(Scene.of(photo_from(photo), _NETWORKS))))


def cutout(photo: PhotoLike) -> list[Cutout]:
    """Cut out each person in a photo, the largest first."""
    return [Cutout(cut) for cut in cut_everyone(photo_from(photo), _NETWORKS)]


def erase(photo: PhotoLike, mask: PhotoLike) -> Erased:
    """Fill part of a photo from the rest of it.

    `mask` has the upright photo's size. It is an (H, W) array of bools or of 0 and 1, or a picture that is white
    where the photo is to be filled.
    """
    decoded = photo_from(photo)
    return Erased(erase_masked(decoded, mask_from(mask, decoded.size), _NETWORKS))


def _in_range(name: str, value: int, low: int, high: int) -> int:
    number = operator.index(value)
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low} to {high:,}, not {number}.")
    return number


def _among(name: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
    return value
