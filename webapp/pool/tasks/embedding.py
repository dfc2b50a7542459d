"""Embeds segments: when they are new, and again when a descriptor has a new version."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from django.db.models import Count, Q

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, resize, size_of
from compositor.core.photo import Photo
from compositor.correspondence.inpaint import inpaint
from compositor.editing.removal import widened
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE, appearance
from compositor.people.cut import Cut
from compositor.who import descriptors
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.database import looking_like
from webapp.pool.files import cut_of, pixels_of
from webapp.pool.models import Embedding, Segment
from webapp.storage import NewFiles

LANE = "embed"


def current() -> set[str]:
    return {APPEARANCE, *(descriptor.name for descriptor in descriptors.DESCRIPTORS)}


def in_scene(scene: Scene, cut: Cut, wanted: Collection[str]) -> dict[str, Array]:
    box = scene.to_photo.inverse.box(cut.box)

    @cache
    def erased() -> Scene:
        body = np.zeros(scene.size[::-1], bool)
        box.crop(body)[:] = resize(cut.rgba[..., 3].copy(), size_of(box.crop(body))) > 32
        return Scene.of(Photo(inpaint(scene.view, widened(body), None)), scene.networks)

    chosen = (descriptor for descriptor in descriptors.DESCRIPTORS if descriptor.name in wanted)
    return {d.name: d.describe(erased() if d.from_erased else scene, box) for d in chosen}


def lender_for(look: Array, activity: str) -> Segment | None:
    """A cut-out with no scene borrows the most similar person's, and so is no nearer or farther than most."""
    placed = Segment.objects.common().filter(status=Segment.Status.APPROVED).exclude(photo_sha256="")
    placed = placed.filter(embeddings__descriptor=descriptors.DINO.name)
    return looking_like(placed.filter(tags__activity=activity), look).first() or looking_like(placed, look).first()


def borrowed(lender: Segment | None) -> dict[str, Array]:
    rows = lender.embeddings.filter(descriptor__in=current() - {APPEARANCE}) if lender else []
    return {row.descriptor: row.vector for row in rows}


def store(segment: Segment, vectors: dict[str, Array]) -> None:
    rows = (Embedding(segment=segment, descriptor=name, vector=vector) for name, vector in vectors.items())
    Embedding.objects.bulk_create(rows, ignore_conflicts=True)


def queue_outdated() -> int:
    """Queue a chore for each segment that lacks a current embedding, and return how many are then waiting."""
    waiting = Job.objects.unfinished().filter(lane=LANE)
    if not waiting.exists():
        Job.objects.filter(lane=LANE).delete()
        counted = Segment.objects.alias(has=Count("embeddings", filter=Q(embeddings__descriptor__in=current())))
        # Those with a photo go first, since the others borrow from them.
        ids = counted.filter(has__lt=len(current())).order_by("photo_id", "id").values_list("id", flat=True)
        queue_segments(ids)
    return waiting.count()


def queue_segments(ids: Iterable[int]) -> None:
    queue.enqueue([Job(kind=Job.Kind.EMBED, arguments={"segment": id}) for id in ids], LANE)


def renew(job: Job, networks: Networks, _: NewFiles) -> None:
    row, vectors = Segment.objects.filter(id=job.arguments["segment"]), {}
    if segment := row.first():
        cut, lacking = cut_of(segment), current() - set(segment.embeddings.values_list("descriptor", flat=True))
        vectors[APPEARANCE] = appearance(networks, cut.rgba).vector
        if segment.photo:
            vectors |= in_scene(Scene.of(Photo(pixels_of(segment.photo.file)), networks), cut, lacking)
        else:
            vectors |= borrowed(lender_for(vectors[APPEARANCE], segment.tags["activity"]))
    with queue.finishing(job):
        for segment in row:
            store(segment, vectors)
            segment.embeddings.exclude(descriptor__in=current()).delete()
