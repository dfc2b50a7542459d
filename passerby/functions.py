"""The library's four functions. Each does what the command of its name does."""

import operator
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from compositor.analysis.scene import Scene
from compositor.core.crowds import CrowdArea
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief, Quality
from compositor.core.geometry import Array, Point
from compositor.core.known import Known, KnownSun
from compositor.core.licences import Use
from compositor.editing.checks import checked
from compositor.editing.masked import erase_masked
from compositor.editing.order import Order, Workspace, checked_density, fulfil, parsed_edits, shorthand_edits
from compositor.methods import METHODS
from compositor.networks.bundle import Networks
from compositor.people.everyone import cut_everyone
from compositor.where.report import report
from compositor.who.wanted import checked_cast, checked_cast_list
from passerby import pools
from passerby.inputs import FilePath, PhotoLike, area_from, depth_pass_from, mask_from, photo_from
from passerby.results import Analysis, Cutout, Erased, Picture

Choice = TypeVar("Choice", bound=str)
_NETWORKS = Networks()
"""Each is loaded when first needed, and then kept for the life of the process."""


def compose(
    photo: PhotoLike,
    people: int | None = None,
    *,
    seed: int = 0,
    method: str = "default",
    quality: str = "fast",
    use: str = "personal",
    pool: FilePath | None = None,
    cast: Mapping[str, str | Iterable[str]] | None = None,
    cast_list: Iterable[str] = (),
    crowds: Iterable[tuple[PhotoLike, float]] = (),
    sit: Iterable[Point] = (),
    horizon: float | None = None,
    camera_height: float | None = None,
    focal: float | None = None,
    sun: tuple[float, float] | None = None,
    ground: PhotoLike | None = None,
    depth: FilePath | Array | None = None,
    silhouettes: bool = False,
    style: str | None = None,
    exposure: float | None = None,
    warmth: float | None = None,
    saturation: float | None = None,
    opacity: float | None = None,
    motion: float | None = None,
    edits: Iterable[Mapping[str, Any]] = (),
) -> Picture:
    """Add people to a photo. Where there is no room for them all, the picture has fewer, and a note.

    Args:
        photo: A path, a PIL image, or a uint8 array: (H, W) grey, (H, W, 3) RGB or (H, W, 4) RGBA.
        people: How many to add, from 1 to 500. With `crowds`, `sit` or `edits` it may be left out.
        seed: One seed gives one picture.
        method: "default", "paper", or one of the paper's baselines.
        quality: "fast" or "best".
        use: "personal", "commercial" or "commercial-sharealike". It decides whose licences are allowed.
        pool: An archive from `passerby pool export`, to cast from in place of the starter pool.
        cast: The allowed value or values of some tags, such as `{"pose": "walking"}`.
        cast_list: Segments to cast first, such as another view's `Picture.cast_list`.
        crowds: Pairs of a mask and a density: its white is filled with so many people a square metre.
        sit: Points, on each of which one more person sits.
        horizon: Its row. This and the next five are estimated if left out.
        camera_height: In metres.
        focal: In millimetres, on full frame.
        sun: The direction of shadows in degrees, with 0 to the right and 90 towards the camera; and their length.
        ground: A mask that is white where people can stand.
        depth: A depth pass in metres: the path of an EXR or float TIFF, or an (h, w) float array.
        silhouettes: Whether to fill each person with white.
        style: "photographic", "white", "dark", "translucent" or "clay".
        exposure: For everybody, from -2 to 2 stops.
        warmth: From -1 to 1.
        saturation: From 0 to 2.
        opacity: From 0.05 to 1.
        motion: A sideways blur, up to 0.3 of each person's height.
        edits: The HTTP API's edits, which are made last. One that cannot be made raises `EditError`.
    """
    if isinstance(cast_list, str):
        raise TypeError("cast_list is a list of segments' keys, not one string.")
    brief = Brief(
        people=0 if people is None else _in_range("people", people, 1, MAX_PEOPLE),
        seed=_in_range("seed", seed, 0, MAX_SEED),
        method=_among("method", method, list(METHODS)),
        quality=_among("quality", quality, list(get_args(Quality))),
        use=_among("use", use, list(Use)),
        silhouettes=silhouettes,
        cast=checked_cast(cast or {}),
        cast_list=checked_cast_list(cast_list),
    )
    seats = list(sit)
    last_edits = parsed_edits(list(edits))
    densities = [(mask, checked_density(density, brief)) for mask, density in crowds]
    if not (brief.people or densities or seats or last_edits):
        raise TypeError("Say how many people, or where with crowds, sit or edits.")
    finish = {"exposure": exposure, "warmth": warmth, "saturation": saturation, "opacity": opacity, "motion": motion}
    first_edits = shorthand_edits(seats, style, finish)
    known = checked(Known, horizon=horizon, camera_height=camera_height, focal=focal)
    if sun is not None:
        direction, length = sun
        known = known.but(sun=checked(KnownSun, direction=direction, length=length))

    decoded = photo_from(photo)
    order = Order(
        brief,
        known=known if ground is None else known.but(ground=area_from(ground, decoded.size, "ground mask")),
        depth=None if depth is None else depth_pass_from(depth, decoded.size),
        crowds=[
            CrowdArea(mask=area_from(mask, decoded.size, "crowd's mask"), density=density)
            for mask, density in densities
        ],
        edits=[*first_edits, *last_edits],
    )
    workspace = Workspace(pools.starter() if pool is None else pools.archive(Path(pool)))
    (document,) = fulfil(order, decoded, Scene.of(decoded, _NETWORKS), workspace)
    return Picture(document, decoded, workspace.cutout)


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


def _among(name: str, value: str, choices: list[Choice]) -> Choice:
    for choice in choices:
        if choice == value:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
