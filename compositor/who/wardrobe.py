"""Draws other clothes for someone whom a crowd uses again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from compositor.core.geometry import Array
from compositor.core.outfit import GARMENTS, Outfit, Part, decode_parts, garments_in
from compositor.people.parsing import shipped
from compositor.render.clothes import colour_of
from compositor.render.colour import luma

# All by eye, in sRGB from 0 to 1.
_DIFFERENT = {"upper": 0.25, "lower": 0.12}
"""The distance from which a garment reads as another one."""
_SAME = 0.07
_NOT_SKIN = 0.15
"""Clothes nearer than this to the wearer's skin would look like none."""
_SOBER = 0.24
"""The most that the channels differ in trousers or a suit. The palette is of street fashion, which is bolder."""
_LIGHTER = 0.22
_DARKER = 0.4
"""How far a garment's brightness changes comfortably. Black cloth shows too few folds to pass for white."""


def another_outfit(
    parts: str, cutout: Array, random: np.random.Generator, worn: Sequence[Outfit] = ()
) -> Outfit | None:
    """Colours unlike the person's own, and unlike the outfits that they have `worn` in this picture already.

    `parts` is their tag, and `cutout` their (h, w, 4) uint8 pixels at any scale. A colour is drawn about as often as
    real clothes have it. Returns None if none of their clothes can be recoloured.
    """
    labels = decode_parts(parts)
    own = {name: colour_of(cutout, labels, GARMENTS[name]) for name in garments_in(parts)}
    colours = {name: colour for name, colour in own.items() if colour is not None}
    skin = colour_of(cutout, labels, Part.SKIN)
    dyes = {}
    for name, colour in colours.items():
        palette = shipped()[f"{name}_colours"]
        taken = [colour, *(dye for outfit in worn if (dye := getattr(outfit, name)))]
        change = luma(palette) - luma(colour)
        strain = np.where(change > 0, change / _LIGHTER, change / _DARKER)
        odds = shipped()[f"{name}_shares"] * np.exp(-(strain**2)) * _unlike(palette, taken, _DIFFERENT[name])
        if skin is not None:
            odds *= _unlike(palette, [skin], _NOT_SKIN)
        if name == "lower" or _is_suit(colours):
            odds *= np.ptp(palette, axis=1) < _SOBER
        odds = odds.astype(float) + 1e-30
        dyes[name] = random.choice(palette, p=odds / odds.sum()).astype(float).round(3).tolist()
    if _is_suit(colours):
        dyes["lower"] = dyes["upper"]
    return Outfit(parts=parts, **dyes) if dyes else None


def _unlike(palette: Array, colours: list[Any], distance: float) -> Array:
    """For each of the palette's colours: 1 if it is this far from all of `colours`, and falling fast if nearer."""
    nearest = np.linalg.norm(palette[:, None] - np.array(colours), axis=-1).min(1)
    return np.minimum(nearest / distance, 1) ** 8


def _is_suit(colours: dict[str, Array]) -> bool:
    """Whether both garments are of one colour. Where they meet is then a guess, so they stay of one colour."""
    return len(colours) == len(GARMENTS) and bool(np.linalg.norm(colours["upper"] - colours["lower"]) < _SAME)
