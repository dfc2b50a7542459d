"""From a scene to a document: place, retrieve and light."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np

from compositor.analysis.ground_map import plane
from compositor.analysis.known import with_known
from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Document, Erasure, Occluder, Person
from compositor.core.geometry import Size
from compositor.core.licences import allowed
from compositor.core.plane import Plane
from compositor.core.spots import Sampling, Spot
from compositor.core.threads import in_threads
from compositor.methods import METHODS
from compositor.people.tags import Tags
from compositor.where.layout import Constraints
from compositor.who.audition import audition
from compositor.who.casting import CROWD, CastRequest, Placement, tags_of
from compositor.who.pool import Pool
from compositor.who.roster import Roster
from compositor.who.wardrobe import another_outfit

SILHOUETTE_NOTE = (
    "Some people are drawn as silhouettes, because their photos could not be fetched. To get them, start Passerby "
    "again with an internet connection, or with PASSERBY_COCO_DIR set to a COCO 2017 folder."
)


def compose(
    scene: Scene, brief: Brief, pool: Pool, earlier: Document | None = None, sampling: Sampling | None = None
) -> Document:
    """A document with up to `brief.people` people placed, cast and lit. A note says why if there are fewer.

    An `earlier` document's locked people count among them, and its settings carry over. `sampling` defaults to the
    brief's seed.
    """
    method = METHODS[brief.method]
    sampling = sampling or Sampling(brief.seed)
    start = carried_over(scene, brief, earlier)
    constraints = Constraints.by(start, scene)
    count = max(brief.people - len(start.people), 0)
    # Placing is mostly Python, and finding the camera mostly OpenCV.
    with ThreadPoolExecutor(1) as other_core:
        with_camera = other_core.submit(method.finish.camera, start, scene)
        layout = method.place(scene, count, sampling, constraints)
    start = with_camera.result()
    placements = _cast(scene, start, layout.spots, pool, sampling)
    sitters = sum(placement.candidate.tags.pose == "sitting" for placement in placements)
    if sitters < sum(spot.seat is not None for spot in layout.spots):
        # The pool has too few who sit, so the rest stand.
        layout = method.place(scene, count, sampling, replace(constraints, sitters=sitters))
        placements = _cast(scene, start, layout.spots, pool, sampling)
    shortage = layout.shortage
    if len(placements) < len(layout.spots):
        wanted = "with those tags " if brief.cast else ""
        shortage = f"{'My people' if brief.mine else 'the pool'} has nobody else {wanted}whose licence allows this use."

    people = list(start.people)
    for person, placement in zip(_lit(scene, brief, placements, pool, next_id(people)), placements, strict=True):
        people.append(dressed_anew(person, placement, people, pool))
    notes = list(start.notes)
    if len(people) < brief.people:
        placed = f"Placed {len(people)} of {brief.people}" if people else "Nobody was placed"
        notes.append(f"{placed}: {shortage}")
    cast = {person.segment for person in people}
    if missing := [segment for segment in brief.cast_list[: len(people)] if segment not in cast]:
        notes.append(f"Left out of the cast list, as not in the pool or not allowed here: {', '.join(missing)}.")
    if any(placement.candidate.silhouette for placement in placements) and not brief.silhouettes:
        notes.append(SILHOUETTE_NOTE)
    covers = dict.fromkeys(spot.cover for spot in layout.spots if spot.cover)
    occluders = [
        Occluder(id=id, mask=cover.mask, base=cover.base * scene.to_photo.sy, automatic=True)
        for id, cover in enumerate(covers, next_id(start.occluders))
    ]
    return start.but(people=people, notes=notes, occluders=[*start.occluders, *occluders])


def top8(scene: Scene, brief: Brief, pool: Pool, earlier: Document | None = None) -> list[Document]:
    """Every combination of the best two locations, sizes and segments (Tan et al., section 6.2), best first."""
    return [compose(scene, brief, pool, earlier, Sampling(brief.seed, *ranks)) for ranks in product((0, 1), repeat=3)]


def next_id(items: Iterable[Person | Occluder | Erasure]) -> int:
    """An id that none of these has."""
    return 1 + max((item.id for item in items), default=0)


def with_plane(document: Document, scene: Scene) -> Document:
    """The document with a ground plane. Unless the user set it, people who were erased no longer count towards it."""
    erased = Constraints.by(document, scene).erased

    def estimated(erasures: int) -> Plane:
        return plane(scene, erased[:erasures]).through(scene.to_photo)

    if document.plane is None or any(document.plane == estimated(earlier) for earlier in range(len(erased))):
        return document.but(plane=estimated(len(erased)))
    return document


def _cast(scene: Scene, start: Document, spots: list[Spot], pool: Pool, sampling: Sampling) -> list[Placement]:
    """A person for each spot that the pool has somebody for, to join those of `start`."""
    brief = start.brief
    method = METHODS[brief.method]
    seen = start.resized(scene.size)
    next_to = {spot.beside: spot for spot in reversed(spots)}
    rosters: dict[object, Roster] = {}
    present: list[Tags] | None = None
    cast: list[Placement] = []
    filled: dict[int | None, int] = {}
    for index, spot in enumerate(spots):
        query = method.descriptor.query(scene, spot.box, brief, [*start.people, *(p.candidate for p in cast)])
        if present is None:
            present = tags_of(start.people, query, pool)
        place = replace(spot, beside=filled.get(spot.beside))
        request = CastRequest(
            scene,
            place,
            start.light,
            seen.plane,
            present,
            cast,
            sampling,
            brief,
            next_to.get(index),
            rosters,
            seen.people,
        )
        if brief.quality == "best" and method.auditions:
            placement = audition(request, query, pool, start, lambda one: method.finish.person(scene, one, pool, 1))
        else:
            placement = method.cast(request, query, pool)
        if placement:
            filled[index] = len(cast)
            cast.append(placement)
    return cast


def _lit(scene: Scene, brief: Brief, placements: list[Placement], pool: Pool, first_id: int) -> list[Person]:
    """Each placement's entry in the document."""

    def person(index: int) -> Person:
        return METHODS[brief.method].finish.person(scene, placements[index], pool, first_id + index)

    indices = range(len(placements))
    # A crowd's people are too small for threads to gain. The first leaves in the scene what the others need.
    if len(placements) > CROWD:
        return list(map(person, indices))
    return [*map(person, indices[:1]), *in_threads(person, indices[1:], ahead=CROWD)]


def dressed_anew(person: Person, placement: Placement, others: list[Person], pool: Pool) -> Person:
    """The person in other colours, if they are among the `others` already."""
    copies = [other for other in others if other.segment == person.segment]
    if not copies:
        return person
    candidate = placement.candidate
    worn = [copy.outfit for copy in copies if copy.outfit]
    random = np.random.default_rng(person.id)
    return person.but(outfit=another_outfit(candidate.tags.parts, pool.cutout(candidate.small()), random, worn))


def carried_over(scene: Scene, brief: Brief, earlier: Document | None) -> Document:
    """The scene's light and plane, with `earlier`'s settings and locked people. It may still lack a camera."""
    width, height = scene.photo_size
    earlier = earlier or Document(width=width, height=height, brief=brief.but(silhouettes=False), people=[])
    locked = [person for person in earlier.people if person.locked]
    kept = [person for person in locked if person.credit.licence in allowed(brief.use)]
    notes = list(scene.notes)
    if kept != locked:
        notes.append("Some locked people were replaced, because their licence does not allow this use.")
    style = earlier.style
    if brief.silhouettes != earlier.brief.silhouettes:
        style = "white" if brief.silhouettes else "photographic"
    occluders = [one for one in earlier.occluders if not one.automatic or _hides_any(one, kept, earlier.size)]
    start = earlier.but(brief=brief, people=kept, notes=notes, style=style, occluders=occluders)
    start = METHODS[brief.method].finish.light(with_known(start, scene), scene)
    return with_plane(start, scene) if start.light else start


def _hides_any(occluder: Occluder, people: list[Person], size: Size) -> bool:
    windows = (person.box.snapped(size) for person in people if person.foot[1] < occluder.base)
    return any(window.area and occluder.mask.within(window, size).any() for window in windows)
