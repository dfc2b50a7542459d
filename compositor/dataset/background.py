"""A photo, with all that its variants share."""

import hashlib
from pathlib import Path

from compositor.analysis.ground_map import GroundMap, all_detections, map_ground
from compositor.analysis.scene import Scene
from compositor.compose import carried_over
from compositor.core.document import Document
from compositor.core.geometry import Box
from compositor.core.photo import Photo, PhotoError, flatten, to_srgb
from compositor.dataset.footholds import footholds
from compositor.dataset.labels import Given, Label, labels_of
from compositor.dataset.occluders import hidden_below, occluders, outlines
from compositor.dataset.recipe import Recipe
from compositor.editing.context import analysed
from compositor.methods import METHODS


def checksum(path: Path) -> str:
    """The SHA-256 by which a photo is known."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PhotoError(f"The file cannot be opened: {error.strerror}.") from error


def analyse(scene: Scene, recipe: Recipe) -> Document:
    """Run every network that the recipe's variants need, and return the document that they start from."""
    map_ground(analysed(scene))
    all_detections(scene)
    if recipe.occlusion.high:
        outlines(scene)
    return METHODS[recipe.brief.method].finish.camera(carried_over(scene, recipe.brief, None), scene)


class Background:
    """Needs no networks if the scene has been through `analyse` with this recipe."""

    def __init__(self, photo: Photo, scene: Scene, given: Given, recipe: Recipe) -> None:
        # Training code reads neither colour profiles nor alpha.
        self.photo = Photo(to_srgb(flatten(photo), photo.profile), metadata=photo.metadata)
        self.scene = scene
        self.given = given
        self.recipe = recipe
        self.labels = labels_of(scene, given)
        start = analyse(scene, recipe)
        self.ground_map = map_ground(scene)
        found = occluders(scene, self.ground_map) if recipe.occlusion.high else []
        self.hidden_below = hidden_below(found, scene)
        standing = [box for label in self.labels if (box := _standing_box(label, scene, self.ground_map))]
        self.footholds = footholds(self.ground_map, found, self.hidden_below, standing, recipe)
        self.document = start.but(occluders=[one.but(base=one.base * scene.to_photo.sy) for one in found])


def _standing_box(label: Label, scene: Scene, ground_map: GroundMap) -> Box | None:
    """A label's box in the view; or None if what it labels is part of the ground, such as a lane or a crossing."""
    box = scene.to_photo.inverse.box(label.window)
    ground = ground_map.to_view.inverse.box(box.grown(0.5)).crop(ground_map.ground)
    return box if ground.size and ground.mean() < 0.5 else None
