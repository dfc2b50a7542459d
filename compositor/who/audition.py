"""The quality `best`: several people are drawn in a spot, and the critic picks one."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from compositor.core.document import Document, Person
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from compositor.who import critic
from compositor.who.casting import CastRequest, Placement, ranked
from compositor.who.pool import Pool, Query

_TRIES = 15
"""For a whole picture. Each takes about a tenth of a second."""
_MOST_FOR_A_SPOT = 12
_POINTS_PER_COST = 1.2
"""About what a unit of `misfit` takes off a rating, which is what the critic predicts."""


def audition(
    request: CastRequest, query: Query, pool: Pool, stage: Document, drawn: Callable[[Placement], Person]
) -> Placement | None:
    """Of the first few in `ranked`, the one who fits and looks best. Someone on the cast list needs no audition.

    `stage` is the picture so far, and `drawn` gives a placement's entry in it.
    """
    count = min(max(_TRIES // max(request.brief.people, 1), 1), _MOST_FOR_A_SPOT)
    hopefuls = list(islice(ranked(request, query, pool), count))
    if len(hopefuls) < 2 or hopefuls[0].candidate.segment in request.brief.cast_list:
        return next(iter(hopefuls), None)
    scene = request.scene
    # Only cut-outs are read from the pool, so patches and a depth pass are left out.
    stage = stage.but(erasures=[], depth=None, style="photographic")
    crops = []
    for placement in hopefuls:
        seen = stage.but(people=[drawn(placement)]).resized(scene.size)
        crops.append(critic.crop_around(Renderer(pool.cutout).render(seen, Photo(scene.view)).pixels, placement.box))
    costs = np.array([placement.cost for placement in hopefuls])
    return hopefuls[np.argmax(critic.realism(scene.networks, crops) - _POINTS_PER_COST * costs)]
