"""The table of methods. Each is a placer, a descriptor, a way to choose among candidates, and a finish."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from compositor.analysis.scene import Scene
from compositor.core.document import ADULT, Document, Person
from compositor.core.geometry import Array, Box
from compositor.core.light import Look
from compositor.lighting.daylight import with_scene_camera, with_scene_light, without_light
from compositor.lighting.look import matched_look
from compositor.people.tags import Tags
from compositor.where.layout import Placer
from compositor.where.paper_placer import place_from_prior, place_predicted
from compositor.where.placing import place_people
from compositor.who import descriptors
from compositor.who.casting import Caster, Placement, cast_any, cast_fitting, cast_nearest
from compositor.who.pool import Pool
from compositor.who.wanted import tag_values


@dataclass(frozen=True)
class Finish:
    """How a method draws people: which matte, and how the scene's light and camera and a person's look are decided."""

    matte: str
    light: Callable[[Document, Scene], Document]
    camera: Callable[[Document, Scene], Document]
    look: Callable[[Scene, Box, Tags, int, Array], Look]

    def with_light(self, document: Document, scene: Scene) -> Document:
        """The document with the scene's light and camera."""
        return self.camera(self.light(document, scene), scene)

    def person(self, scene: Scene, placement: Placement, pool: Pool, id: int) -> Person:
        """The document's entry for a placement, lit for its place and scaled to the photo's pixels."""
        candidate = placement.candidate
        box = scene.to_photo.box(placement.box)
        return Person(
            id=id,
            segment=candidate.segment,
            cutout=candidate.cutouts[self.matte],
            credit=candidate.credit,
            keypoints=candidate.tags.keypoints,
            estimated=candidate.tags.estimated,
            foot=box.foot,
            anchor=candidate.tags.foot,
            height=box.height,
            aspect=candidate.size[0] / candidate.size[1],
            stature=candidate.tags.stature,
            metres=ADULT if placement.seated else None,
            flip=placement.flip,
            tags=tag_values(candidate.tags),
            look=self.look_of(scene, placement, pool),
        )

    def look_of(self, scene: Scene, placement: Placement, pool: Pool) -> Look:
        """The placement's colour, detail and shading. A grey silhouette is left as it is."""
        candidate = placement.candidate
        if candidate.silhouette:
            return Look()
        cutout = pool.cutout(candidate.small(self.matte))
        return self.look(scene, placement.box, candidate.tags, candidate.size[1], cutout)


MATCHED = Finish("soft", with_scene_light, with_scene_camera, matched_look)
PASTED = Finish("knn", without_light, lambda document, _: document, lambda *_: Look())
"""As in the paper: KNN matting, and no relighting or shadow."""


@dataclass(frozen=True)
class Method:
    """A way to compose: where people go, how the pool is searched, who is chosen, and how they are drawn."""

    label: str
    place: Placer
    descriptor: descriptors.Descriptor
    cast: Caster
    finish: Finish
    ranked: bool = False
    """Whether it has a second-best location, size and segment, and so a top 8."""
    auditions: bool = False
    """Whether the quality `best` has several people drawn in each spot, and chooses among them."""


_PAPER = Method("The paper's method", place_predicted, descriptors.RESNET, cast_nearest, PASTED, ranked=True)

METHODS = {
    "default": Method("Passerby", place_people, descriptors.DINO, cast_fitting, MATCHED, auditions=True),
    "paper": _PAPER,
    "baseline1": replace(_PAPER, label="Baseline 1: random box", place=place_from_prior, ranked=False),
    "baseline2": replace(_PAPER, label="Baseline 2: random person", cast=cast_any, ranked=False),
    "baseline3": replace(_PAPER, label="Baseline 3: GIST", descriptor=descriptors.GIST, ranked=False),
}
