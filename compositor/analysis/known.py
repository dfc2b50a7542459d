"""Pins what the user knows of a photo, and what follows from it, in a document."""

import math

from compositor.analysis.camera import camera
from compositor.analysis.estimate import stated_focal
from compositor.analysis.ground_map import plane
from compositor.analysis.scene import Scene
from compositor.analysis.survey import survey
from compositor.core.camera import FULL_FRAME
from compositor.core.document import Document

_GEOMETRY = ("horizon", "camera_height", "focal", "depth")
_SAME_HEIGHT = 0.05
"""A note says so if the stated camera height is further than this share from the depth pass's."""
_SAME_HORIZON = 0.02
"""The same for the horizon, in photo heights."""


def with_known(document: Document, scene: Scene) -> Document:
    """The document with what the scene knows, and with its depth, plane and camera set afresh if that bears on them.

    A sun that was set by hand gives way to a newly known one. People keep their heights, and the light its settings.
    """
    known = scene.known
    if known == document.known:
        return document
    measured = survey(scene)
    new = document.but(
        known=known,
        depth=measured.pinned(known.depth) if measured and known.depth else None,
        notes=list(dict.fromkeys([*document.notes, *_notes(scene)])),
    )
    if measured or any(getattr(known, name) != getattr(document.known, name) for name in _GEOMETRY):
        new = new.but(plane=plane(scene).through(scene.to_photo), camera=new.camera and camera(scene))
    if new.light and known.sun and known.sun != document.known.sun:
        new = new.but(light=new.light.but(by_hand=False))
    return new


def _notes(scene: Scene) -> list[str]:
    """For the user: what a depth pass left open, and what it overruled."""
    if not (measured := survey(scene)):
        return []
    known = scene.known
    notes = []
    if not (stated_focal(scene) or known.camera_height or measured.rays):
        focal = camera(scene).focal * FULL_FRAME
        notes.append(f"The focal length was estimated at {focal:.0f} mm. Give it to be sure of people's heights.")
    if known.camera_height and not math.isclose(known.camera_height, measured.camera_height, rel_tol=_SAME_HEIGHT):
        notes.append(f"The camera's height was taken from the depth pass: {measured.camera_height:.2f} m.")
    height = scene.photo_size[1]
    if known.horizon is not None and abs(known.horizon / height - measured.lens.horizon) > _SAME_HORIZON:
        notes.append(f"The horizon was taken from the depth pass: row {measured.lens.horizon * height:.0f}.")
    return notes
