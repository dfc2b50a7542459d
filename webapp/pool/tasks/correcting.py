"""A curator's click or stroke on a mask, which makes a new version of the cut-out."""

from typing import Any

from compositor.core.geometry import Box, Transform
from compositor.core.skeleton import Skeleton
from compositor.networks.bundle import Networks
from compositor.people.correction import Correction
from compositor.people.quality import quality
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
    new = correction.result()

    with queue.finishing(job):
        if not (latest := row.select_for_update().first()) or latest.cutouts != segment.cutouts:
            raise RefusalError("Somebody else changed this cut-out meanwhile. Reload the page.", 409)
        tags = _moved(Tags(**latest.tags), old.box, new.box)
        fields: dict[str, Any] = stored_cut(segment.key, new) | {"tags": tags.model_dump(mode="json")}
        fields["size"] += latest.size
        if not segment.photo:
            del fields["corners"]
        whole = 0 if "truncated" in latest.flags else 1
        fields["quality"], fields["flags"] = quality(new, tags.edge_width, whole)
        curation.change(Owner.objects.get(id=asked["curator"]), row, lambda _: fields)


def _moved(tags: Tags, old: Box, new: Box) -> Tags:
    """The same places in the photo, as fractions of the new box. Feet that were on the lowest row still are."""
    x, y = Transform.into(new, (1, 1)).point(Transform.into(old, (1, 1)).inverse.point(tags.foot))
    foot = (round(min(max(x, 0), 1), 3), 1 if tags.foot[1] == 1 else round(min(max(y, 0.5), 1), 3))
    return tags.but(foot=foot, keypoints=tags.keypoints and Skeleton.within(old, tags.keypoints).relative_to(new))
