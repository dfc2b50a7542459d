"""Takes in what the user's renderer knows of a photo."""

from compositor.analysis.known import with_known
from compositor.core.document import Document
from compositor.core.known import Known, KnownSun
from compositor.editing.checks import checked
from compositor.editing.context import EditContext
from compositor.editing.setting import refitted
from compositor.methods import METHODS


def parsed_sun(text: str) -> KnownSun:
    """From DIRECTION,LENGTH. Raises `ValueError`."""
    try:
        direction, length = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"{text!r} is not of the form DIRECTION,LENGTH, such as 30,1.2.") from None
    return checked(KnownSun, direction=direction, length=length)


def told(document: Document, context: EditContext, known: Known) -> Document:
    """The document for a scene of which this is known. Everybody stays in place, resized and lit again.

    The context's scene changes too. Raises `PhotoError` for a depth pass that makes no sense.
    """
    if known == document.known:
        return document
    context.scene.know(known, context.pool.cutout)
    new = METHODS[document.brief.method].finish.with_light(with_known(document, context.scene), context.scene)
    return refitted(document, new, context)
