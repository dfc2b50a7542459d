"""Embeds new segments, and brings embeddings and tags up to date when what made them has a new version."""

from collections.abc import Collection, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Count, Q

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, resize, size_of
from compositor.core.photo import Photo
from compositor.correspondence.inpaint import inpaint
from compositor.editing.removal import widened
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import Cut
from compositor.people.parsing import parse
from compositor.who import descriptors
from compositor.who.manifest import VERSION_PREFIX, Manifest
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.curation import update_uncurated
from webapp.pool.database import looking_like
from webapp.pool.files import cut_of, pixels_of
from webapp.pool.models import Embedding, Segment
from webapp.pool.tasks import describing
from webapp.storage import NewFiles

LANE = "embed"
_ERASED_ALPHA = 32
"""Pixels with more alpha than this are erased with the person, by eye."""


def current() -> set[str]:
    """The names of the embeddings that every segment should have."""
    return {APPEARANCE, *(descriptor.name for descriptor in descriptors.DESCRIPTORS)}


def for_default_method() -> set[str]:
    """Those of them that the default method casts by."""
    return {APPEARANCE, descriptors.DINO.name}


def in_scene(scene: Scene, cut: Cut, wanted: Collection[str]) -> dict[str, Array]:
    """The wanted descriptors' embeddings of a person's place in their own photo, by name."""
    box = scene.to_photo.inverse.box(cut.box)

    @cache
    def erased() -> Scene:
        body = np.zeros(scene.size[::-1], bool)
        box.crop(body)[:] = resize(cut.small[..., 3].copy(), size_of(box.crop(body))) > _ERASED_ALPHA
        return Scene.of(Photo(inpaint(scene.view, widened(body), None)), scene.networks)

    chosen = (descriptor for descriptor in descriptors.DESCRIPTORS if descriptor.name in wanted)
    return {d.name: d.describe(erased() if d.from_erased else scene, box) for d in chosen}


def most_similar_with_photo(look: Array, activity: str) -> Segment | None:
    """The approved person from a photo whose appearance is nearest, of the same activity if there is one.

    A cut-out with no photo copies their scene embeddings, so that it is retrieved about as often as they are.
    """
    placed = Segment.objects.common().filter(status=Segment.Status.APPROVED).exclude(photo_sha256="")
    placed = placed.filter(embeddings__descriptor=descriptors.DINO.name)
    return looking_like(placed.filter(tags__activity=activity), look).first() or looking_like(placed, look).first()


def scene_embeddings_of(segment: Segment | None) -> dict[str, Array]:
    rows = segment.embeddings.filter(descriptor__in=current() - {APPEARANCE}) if segment else []
    return {row.descriptor: row.vector for row in rows}


def store(segment: Segment, vectors: dict[str, Array]) -> None:
    rows = (Embedding(segment=segment, descriptor=name, vector=vector) for name, vector in vectors.items())
    Embedding.objects.bulk_create(rows, ignore_conflicts=True)


def queue_outdated() -> int:
    """Queue a chore for each segment that lacks a current embedding or current tags. Returns how many are waiting."""
    waiting = Job.objects.unfinished().filter(lane=LANE)
    if not waiting.exists():
        Job.objects.filter(lane=LANE).delete()
        counted = Segment.objects.alias(has=Count("embeddings", filter=Q(embeddings__descriptor__in=current())))
        outdated = counted.filter(Q(has__lt=len(current())) | _has_outdated_tags() | _lacks_parts())
        # Those with a photo go first, since the others copy their embeddings.
        queue_segments(outdated.order_by("photo_id", "id").values_list("id", flat=True))
    return waiting.count()


def queue_segments(ids: Iterable[int], lane: str = LANE) -> None:
    queue.enqueue([Job(kind=Job.Kind.EMBED, arguments={"segment": id}) for id in ids], lane)


def renew(job: Job, networks: Networks, _: NewFiles) -> None:
    """Compute the embeddings that one segment lacks, and its tags if they are of another version."""
    row = Segment.objects.filter(id=job.arguments["segment"])
    vectors: dict[str, Array] = {}
    fields: dict[str, Any] = {}
    if segment := row.first():
        cut = cut_of(segment)
        look = cache(partial(appearance, networks, cut.small))
        photo = pixels_of(segment.photo.file) if segment.photo else None
        scene = None if photo is None else Scene.of(Photo(photo), networks)
        lacking = current() - set(segment.embeddings.values_list("descriptor", flat=True))
        if APPEARANCE in lacking:
            vectors[APPEARANCE] = look().vector
        if scene:
            vectors |= in_scene(scene, cut, lacking)
        else:
            vectors |= scene_embeddings_of(most_similar_with_photo(look().vector, segment.tags["activity"]))
        if row.filter(_has_outdated_tags()).exists():
            fields = describing.described_again(networks, segment, cut, look(), photo, scene)
        elif row.filter(_lacks_parts()).exists():
            fields = {
                "tags": segment.tags | {"parts": parse(networks, cut.small)},
                "tags_version": segment.tags_version,
            }
    with queue.finishing(job):
        if segment and (latest := row.select_for_update().first()):
            store(latest, vectors)
            latest.embeddings.exclude(descriptor__in=current()).delete()
            # If the mask was corrected meanwhile, these tags do not fit it, and the next start makes them again.
            if fields and latest.cutouts == segment.cutouts:
                update_uncurated(latest, fields, fields["tags_version"])
                latest.save()


def _has_outdated_tags() -> Q:
    """The starter pool's tags come from its manifest, and not from the tagger."""
    return ~Q(tags_version=describing.tags_version()) & ~Q(tags_version__startswith=VERSION_PREFIX)


def _lacks_parts() -> Q:
    """Someone from an earlier release's starter pool, whom the present manifest has not given a map of parts."""
    is_current = Q(tags_version=Manifest(settings.STARTER_DIR).version)
    return ~is_current & Q(silhouette=False) & (~Q(tags__has_key="parts") | Q(tags__contains={"parts": ""}))
