"""From a scene to a document: place, retrieve and light."""

from itertools import product

from compositor import licences
from compositor.document import Brief, Document
from compositor.methods import METHODS
from compositor.scene import Scene
from compositor.where.spots import Draw, shortfall
from compositor.who.casting import Audition, Role
from compositor.who.pool import Pool, Query

SILHOUETTE_NOTE = (
    "Some people are drawn as silhouettes, because their photos could not be fetched. To get them, start Passerby "
    "again with an internet connection, or with PASSERBY_COCO_DIR set to a COCO 2017 folder."
)


def compose(scene: Scene, brief: Brief, pool: Pool, draw: Draw | None = None) -> Document:
    method, draw = METHODS[brief.method], draw or Draw(brief.seed)
    layout = method.place(scene, brief.people, draw)
    light = method.finish.light(scene)
    descriptor = method.descriptor
    roles: list[Role] = []
    for spot in layout.spots:
        unit = spot.box.height if descriptor.frame == "height" else max(scene.size)
        query = Query(
            descriptor=descriptor.name,
            vector=descriptor.describe(scene, spot.box),
            metric=descriptor.metric,
            shape=(spot.box.width / unit, spot.box.height / unit),
            frame=descriptor.frame,
            licences=licences.allowed(brief.use, (role.candidate.credit.licence for role in roles)),
            exclude=frozenset(role.candidate.segment for role in roles),
            limit=1,
        )
        role = method.cast(Audition(scene, spot, light, roles, draw), query, pool)
        if role is None:
            break
        roles.append(role)

    notes = layout.notes
    if len(roles) < len(layout.spots):
        notes = shortfall(len(roles), brief.people, "the pool has nobody else whose licence allows this use.")
    if any(role.candidate.silhouette for role in roles) and not brief.silhouettes:
        notes = [*notes, SILHOUETTE_NOTE]
    people = sorted((method.finish.person(scene, role, pool) for role in roles), key=lambda person: person.foot[1])
    width, height = scene.photo_size
    return Document(width=width, height=height, brief=brief, light=light, people=people, notes=notes)


def top8(scene: Scene, brief: Brief, pool: Pool) -> list[Document]:
    """Every combination of the best two locations, sizes and segments (Tan et al., section 6.2), best first."""
    return [compose(scene, brief, pool, Draw(brief.seed, *ranks)) for ranks in product((0, 1), repeat=3)]
