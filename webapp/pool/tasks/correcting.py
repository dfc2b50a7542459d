"""A curator's click or stroke on a mask, which makes a new version of the cut-out."""

from typing import Any

import numpy as np

from compositor.networks.bundle import Networks
from compositor.people.correction import Correction
from compositor.people.cut import Cut
from compositor.people.parsing import parse
from compositor.people.quality import quality, with_concerns
from compositor.people.tags import Tags
from webapp.accounts.models import Owner
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import curation
from webapp.pool.files import cut_of, pixels_of, stored_cut
from webapp.pool.models import Segment
from webapp.storage import NewFiles


def correct(job: Job, networks: Networks, _: NewFiles) -> None:
    asked = job.arguments
    row = Segment.objects.filter(id=asked["segment"])
    if not (segment := row.first()):
        raise RefusalError("This person is no longer in the pool.", 404)
    old = cut_of(segment)
    correction = Correction(pixels_of(segment.photo.file) if segment.photo else old.rgba[..., :3], old, segment.window)
    if asked["radius"]:
        correction.brush(asked["points"], asked["radius"], asked["add"])
    else:
        correction.click(networks.sam, asked["points"][0], asked["add"])
    if segment.photo:
        new = correction.result()
    else:
        # Without a photo there is no background to unmix, and the edge's colours are final already.
        new = Cut.trimmed(segment.window, np.dstack([correction.pixels, correction.alpha]))
    parts = parse(networks, new.small)

    with queue.finishing(job):
        if not (latest := row.select_for_update().first()) or latest.cutouts != segment.cutouts:
            raise RefusalError("Somebody else changed this cut-out meanwhile. Reload the page.", 409)
        tags = Tags(**latest.tags).moved(old.box, new.box).but(parts=parts)
        fields: dict[str, Any] = stored_cut(segment.key, new) | {"tags": tags.model_dump(mode="json")}
        fields["size"] += latest.size
        if not segment.photo:
            del fields["corners"]
        whole = 0 if "truncated" in latest.flags else 1
        fields["quality"], flags = quality(new, tags.edge_width, whole)
        fields["flags"] = with_concerns(flags, latest.flags)
        curation.change(Owner.objects.get(id=asked["curator"]), row, lambda _: fields)
