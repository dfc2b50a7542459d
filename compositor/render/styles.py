"""A person's colours before they are relit: the picture's style, their look, and what the user retouched."""

import numpy as np

from compositor.core.document import Person, Style
from compositor.core.geometry import Array, planar
from compositor.core.light import Colour
from compositor.render.clay import clay
from compositor.render.clothes import dressed
from compositor.render.colour import recolour

FILLS = {"white": 1.0, "dark": 0.14}
"""The grey of each style that draws people flat."""


def styled(person: Person, style: Style) -> Person:
    """The person with the opacity and the look that the style gives them."""
    if style == "translucent":
        return person.but(retouch=person.retouch.but(opacity=0.55 * person.retouch.opacity))
    if style == "clay":
        # Clay has none of their own photo's light to take out.
        return person.but(look=person.look.but(side_light=0, relief="", sharpen=0, clarity=0, own_clarity=0))
    return person


def tinted(person: Person, cutout: Array, style: Style) -> Array:
    """(h, w, 4) float32 sRGB with straight alpha: a uint8 cut-out, flipped and recoloured as the person is."""
    cutout = planar(dressed(cutout, person.outfit))
    source = (cutout[:, ::-1] if person.flip else cutout).astype(np.float32) / 255
    colour: Array | float
    if style in FILLS:
        colour = FILLS[style]
    elif style == "clay":
        colour = clay(source)
    else:
        colour = recolour(source[..., :3], person.look.colour)
        if person.retouch.saturation != 1:
            # After the match, whose gains would tint a grey.
            colour = recolour(colour, Colour(saturation=person.retouch.saturation))
    gain = 2 ** (person.retouch.exposure / 2.2) * (1 + person.retouch.warmth * np.array([0.15, 0, -0.2], np.float32))
    source[..., :3] = np.minimum(colour * gain, 1)
    return source
