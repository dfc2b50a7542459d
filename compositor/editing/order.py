"""A whole job on one photo, as the command and the library do it: compose, and then edit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from compositor.analysis.scene import Scene
from compositor.compose import compose, top8, with_plane
from compositor.core.crowds import CrowdArea, Density
from compositor.core.document import MAX_PEOPLE, Brief, Document
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Point
from compositor.core.known import Known
from compositor.core.photo import Photo
from compositor.editing import AnyEdit
from compositor.editing.checks import checked
from compositor.editing.context import Edit, EditContext
from compositor.editing.crowds import ONLY_DEFAULT, filled
from compositor.editing.finishing import Finish, Restyle
from compositor.editing.sitting import Reserve, released, reserved
from compositor.who.pool import Candidate, Pool, Query

_EDITS = TypeAdapter(list[AnyEdit])


class _Crowd(Frozen):
    density: Density


@dataclass(frozen=True)
class Order:
    """All that the user asks for."""

    brief: Brief
    """With no `people`, the crowds' densities say how many there are."""
    known: Known = field(default_factory=Known)
    depth: Array | None = None
    """A depth pass, as `core.depth_files` reads it."""
    crowds: list[CrowdArea] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    top8: bool = False


@dataclass(frozen=True)
class Workspace:
    """A pool that also holds the patches which erasing makes and a depth pass, for one photo."""

    pool: Pool
    pictures: dict[str, Array] = field(default_factory=dict)

    def search(self, query: Query) -> list[Candidate]:
        return self.pool.search(query)

    def cutout(self, name: str) -> Array:
        return self.pictures[name] if name in self.pictures else self.pool.cutout(name)

    def keep(self, rgba: Array) -> str:
        name = f"picture {len(self.pictures)}"
        self.pictures[name] = rgba
        return name


def parsed_edits(content: object) -> list[Edit]:
    """Edits from a list of dicts, as the API takes them. Raises `ValueError` with the first fault, in one line."""
    try:
        return list(_EDITS.validate_python(content))
    except ValidationError as error:
        fault = error.errors()[0]
        # The edit's index, its `op` and its field, as far as they were reached.
        place = ".".join(map(str, ("edits", *fault["loc"][:3])))
        raise ValueError(f"{place}: {fault['msg'].removeprefix('Value error, ')}") from error


def shorthand_edits(seats: Iterable[Point], style: str | None, finish: Mapping[str, float | None]) -> list[Edit]:
    """The edits that seat people on these points, and set everybody's style and retouch. Raises `ValueError`."""
    edits: list[Edit] = [checked(Reserve, op="sit", point=point) for point in seats]
    if style is not None:
        edits.append(checked(Restyle, op="style", style=style))
    if any(value is not None for value in finish.values()):
        edits.append(checked(Finish, op="finish", **finish))
    return edits


def checked_density(density: float | str, brief: Brief) -> float:
    """A crowd's density. Raises `ValueError` if it is out of range, or the brief's method places no crowds."""
    if brief.method != "default":
        raise ValueError(ONLY_DEFAULT)
    return checked(_Crowd, density=density).density


def fulfil(order: Order, photo: Photo, scene: Scene, workspace: Workspace) -> list[Document]:
    """One document, or eight for a top 8. `workspace.cutout` reads all that they pin. May raise `EditError`."""
    context = EditContext(scene, workspace, lambda: photo, workspace.keep)
    depth = None if order.depth is None else workspace.keep(order.depth)
    scene.know(order.known.but(depth=depth), workspace.cutout)
    if seats := [edit for edit in order.edits if isinstance(edit, Reserve)]:
        documents = _around_sitters(order, seats, context)
    else:
        documents = _composed(order, None, context)
    for edit in order.edits:
        if not isinstance(edit, Reserve):
            documents = [edit.apply(with_plane(document, scene), context) for document in documents]
    return documents


def _around_sitters(order: Order, seats: list[Reserve], context: EditContext) -> list[Document]:
    brief = order.brief
    seated = reserved(seats, compose(context.scene, brief.but(people=0), context.pool), context)
    everybody = brief.but(people=min(brief.people + len(seats), MAX_PEOPLE)) if brief.people else brief
    return [released(one, len(seats)) for one in _composed(replace(order, brief=everybody), seated, context)]


def _composed(order: Order, earlier: Document | None, context: EditContext) -> list[Document]:
    scene, pool = context.scene, context.pool
    if order.top8:
        return top8(scene, order.brief, pool, earlier)
    if not order.crowds:
        return [compose(scene, order.brief, pool, earlier)]
    start = (earlier or compose(scene, order.brief.but(people=0), pool)).but(areas=order.crowds)
    return [compose(scene, order.brief, pool, start) if order.brief.people else filled(start, context)]
