"""Makes the composites of the three tests, with the default method's own casting, lighting and renderer."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from compositor.analysis.camera import camera
from compositor.analysis.scene import Scene
from compositor.compose import compose
from compositor.core.camera import Camera
from compositor.core.document import Brief, Credit, Document
from compositor.core.geometry import Array, Box, size_of
from compositor.core.light import Colour, Look
from compositor.core.photo import Photo, PhotoError, flatten, read, to_srgb
from compositor.editing.context import EditContext, EditError
from compositor.editing.people import person_for
from compositor.methods import METHODS
from compositor.people.cut import Cut
from compositor.people.measure import from_skeleton, measure
from compositor.people.tags import Tags
from compositor.render.picture import Renderer
from compositor.research.evaluation.data import EvaluationData
from compositor.research.review.deck import ReviewError
from compositor.research.review.erased import erased
from compositor.research.review.photos import Subject
from compositor.research.stimuli import frame_of, framed
from compositor.where.room import ASPECT
from compositor.who.casting import Placement
from compositor.who.pool import Candidate, Pool, Query

_FINISH = METHODS["default"].finish


@dataclass
class DeckPool:
    """A pool that offers each person once, and that also serves the cut-outs of real people."""

    pool: Pool
    used: set[str] = field(default_factory=set)
    own_cutouts: dict[str, Array] = field(default_factory=dict)

    def search(self, query: Query) -> list[Candidate]:
        found = self.pool.search(replace(query, exclude=query.exclude | self.used))
        return [candidate for candidate in found if not candidate.silhouette]

    def cutout(self, name: str) -> Array:
        return self.own_cutouts[name] if name in self.own_cutouts else self.pool.cutout(name)


class Composites:
    """The composites of one deck: no pool person is in two of them. Each comes back as (480, 640, 3) uint8 sRGB."""

    def __init__(self, data: EvaluationData, pool: Pool, seed: int) -> None:
        self._data = data
        self._pool = DeckPool(pool)
        self._seed = seed

    def own_place(self, subject: Subject) -> Array:
        """The real person, erased and put back with our shadow and ground contact, in their own colours."""
        cut, background = erased(self._data, subject)
        self._pool.own_cutouts[subject.key] = cut.rgba
        with self._data.scene_of(background) as scene:
            placement = Placement(_candidate(subject, cut), scene.to_photo.inverse.box(cut.box))
            person = _FINISH.person(scene, placement, self._pool, 1)
            document = self._empty(scene, subject).but(people=[person.but(look=_as_photographed(person.look))])
            # They lean with the photo already.
            document = document.but(camera=Camera(camera(scene).focal))
        return subject.picture(self._render(document, Photo(background)).pixels)

    def swap(self, subject: Subject) -> Array:
        """A pool person in the real person's place, at their height."""
        photo = Photo(erased(self._data, subject).background)
        real = subject.person.box
        place = Box.standing(real.foot, ASPECT * real.height, real.height)
        with self._data.scene_of(photo.pixels) as scene:
            document = self._empty(scene, subject)
            context = EditContext(scene, self._pool, lambda: photo)
            try:
                person = person_for(document, context, context.spot(place), [], None, None, 1)
            except EditError as error:
                raise ReviewError("The pool has too few people with photos to use each only once.") from error
        return subject.picture(self._render(document.but(people=[person]), photo).pixels)

    def automatic(self, path: Path, people: int) -> Array | None:
        """Default settings on a photo, which is cropped first so that nobody is cut off. None if nobody is placed."""
        try:
            whole = read(path)
        except PhotoError as error:
            raise ReviewError(f"{path}: {error}") from error
        photo = Photo(to_srgb(frame_of(whole.size).crop(flatten(whole)).copy(), whole.profile))
        with self._data.scene_of(photo.pixels) as scene:
            document = compose(scene, Brief(people=people, seed=self._seed_for(path.name)), self._pool)
        return framed(self._render(document, photo)).pixels if document.people else None

    def _empty(self, scene: Scene, subject: Subject) -> Document:
        """A document with the scene's light and ground plane, and nobody in it."""
        return compose(scene, Brief(people=0, seed=self._seed_for(subject.key)), self._pool)

    def _render(self, document: Document, photo: Photo) -> Photo:
        self._pool.used.update(person.segment for person in document.people)
        return Renderer(self._pool.cutout).render(document, photo)

    def _seed_for(self, name: str) -> int:
        return int(hashlib.sha256(f"{self._seed} {name}".encode()).hexdigest()[:7], 16)


def _as_photographed(look: Look) -> Look:
    """The look without what alters the person's own pixels, which match their photo already."""
    return look.but(
        colour=Colour(), bounce=(0, 0, 0), blur=0, sharpen=0, clarity=0, grain=0, side_light=None, relief=""
    )


def _candidate(subject: Subject, cut: Cut) -> Candidate:
    """The real person as a pool would offer them. Tags that only casting and relighting use have neutral values."""
    person = subject.person
    tags = Tags(
        activity="everyday",
        clothing="mild",
        light="soft",
        elevation="level",
        pose=person.pose,
        facing=person.facing,
        **measure(cut, subject.photo.pixels()),
        **from_skeleton(person, cut.box, person.pose),
    )
    return Candidate(
        segment=subject.key,
        cutouts={_FINISH.matte: subject.key},
        credit=Credit(source=subject.photo.source, licence=subject.photo.licence),
        size=size_of(cut.rgba),
        tags=tags,
        silhouette=False,
        distance=0,
    )
