"""What a data set is to hold. The command and the library check their arguments here."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from compositor.core.document import MAX_SEED, Brief, Cast
from compositor.core.frozen import Frozen
from compositor.core.licences import Use

MAX_VARIANTS = 100_000
LEAST_VISIBLE = 0.15
"""At least this share of every added person shows. By eye."""
LIMITS = {
    "people": (0, 100),
    "size": (0.02, 2),
    "occlusion": (0, 1 - LEAST_VISIBLE),
    "overlap": (0, 1 - LEAST_VISIBLE),
    "truncation": (0, 1 - LEAST_VISIBLE),
}
SHARES = ("occlusion", "overlap", "truncation")
"""The ways in which part of a person is out of sight."""
_NARROWEST = 0.02
"""Outlines are whole pixels, so a share or a size cannot be hit more closely than this."""
_SPLIT_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_RESERVED_NAMES = {"annotations", "images", "labels"}


class DatasetError(ValueError):
    """The request cannot be met. The message says why, for the user."""


class Range(NamedTuple):
    """From `low` to `high`, both included."""

    low: float
    high: float

    def holds(self, value: Any) -> Any:
        """For a number or an array."""
        return (self.low <= value) & (value <= self.high)

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g}-{self.high:g}"


class Recipe(Frozen):
    """How each picture is made. Build one from users' values with `checked_recipe`."""

    people: Range = Range(1, 6)
    size: Range = Range(0.08, 0.9)
    """A person's whole height, as a share of the photo's."""
    occlusion: Range = Range(0, 0)
    """The share of a person that the photo's own objects and people hide."""
    overlap: Range = Range(0, 0.4)
    """The share that other added people hide. `low` does not apply to the first, who has nobody to stand behind."""
    truncation: Range = Range(0, 0.4)
    """The share that is beyond the frame."""
    use: Use = Use.PERSONAL
    cast: Cast = {}
    seed: int = 0

    @property
    def brief(self) -> Brief:
        """For a document that has no people yet."""
        return Brief(people=0, use=self.use, seed=self.seed, cast=self.cast)


def checked_recipe(**values: Any) -> Recipe:
    """A `Recipe`, whose ranges may be given as a pair, one number, or text such as "1-6". None means the default."""
    given = {name: value for name, value in values.items() if value is not None}
    given |= {name: _checked_range(name, given[name]) for name in LIMITS.keys() & given.keys()}
    recipe = Recipe(**given)
    if not 0 <= recipe.seed <= MAX_SEED:
        raise DatasetError(f"seed must be from 0 to {MAX_SEED:,}.")
    if sum(getattr(recipe, name).low for name in SHARES) > 1 - LEAST_VISIBLE - _NARROWEST:
        raise DatasetError(f"Together, occlusion, overlap and truncation must leave {LEAST_VISIBLE:.0%} of a person.")
    return recipe


def parsed_splits(text: str) -> dict[str, float]:
    """From text such as "train=0.8,val=0.2"."""
    shares = {}
    for term in text.split(","):
        name, _, share = (part.strip() for part in term.partition("="))
        if name in shares:
            raise DatasetError(f"The split {name!r} is named twice.")
        try:
            shares[name] = float(share)
        except ValueError:
            raise DatasetError(f"{term!r} is not of the form NAME=SHARE, as in train=0.8,val=0.2.") from None
    return checked_splits(shares)


def checked_splits(shares: Mapping[str, float]) -> dict[str, float]:
    """Each split's share of the photos, by a name that is safe for a folder."""
    for name, share in shares.items():
        if not _SPLIT_NAME.fullmatch(name) or name in _RESERVED_NAMES:
            raise DatasetError(
                f"A split cannot be named {name!r}. Use up to 40 small letters, digits, - and _, "
                f"and none of {', '.join(sorted(_RESERVED_NAMES))}."
            )
        if not 0 < share <= 1:
            raise DatasetError(f"The share of {name} must be above 0 and at most 1.")
    if not math.isclose(sum(shares.values()), 1, abs_tol=0.011):
        raise DatasetError(f"The splits' shares add up to {sum(shares.values()):g}, and must add up to 1.")
    return dict(shares)


def _checked_range(name: str, given: Any) -> Range:
    least, most = LIMITS[name]
    wrong = DatasetError(f"{name} must be a range LOW-HIGH within {least:g}-{most:g}, not {given!r}.")
    ends = given.split("-") if isinstance(given, str) else given if isinstance(given, tuple | list) else [given]
    try:
        wanted = Range(float(ends[0]), float(ends[-1]))
    except (ValueError, TypeError, IndexError):
        raise wrong from None
    if len(ends) > 2 or not least <= wanted.low <= wanted.high <= most:
        raise wrong
    if name == "people":
        if wanted.low % 1 or wanted.high % 1:
            raise DatasetError(f"people must be whole numbers, not {given!r}.")
    elif wanted.high and round(wanted.high - wanted.low, 6) < _NARROWEST:
        raise DatasetError(f"{name} must be a range at least {_NARROWEST} wide, such as 0.2-0.4; not {given!r}.")
    return wanted
