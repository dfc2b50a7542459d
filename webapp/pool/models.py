import uuid
from pathlib import PurePosixPath
from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from pgvector.django import BitField, HalfVectorField

from compositor.core.document import Credit
from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.people.appearance import FINGERPRINT_BITS
from compositor.people.regions import HASH_BITS
from compositor.people.tags import Tags
from webapp.accounts.models import Owner
from webapp.jobs.models import Job
from webapp.storage import delete_files, stored_name

LICENCES = [(licence.value, licence.value) for licence in Licence]
SHORTENED = {"dinov2-small-1": 768}
"""The descriptors that a large pool has a `first_pass` for, and their lengths. Each is compared by its cosine."""
_TAG_DEFAULTS = {"foot": list(Tags.model_fields["foot"].default), "seat": None}
"""Of the tags that a curator can change and that a stored person may lack."""
# How much of a photo curators see around a person, in heights of that person, by eye.
_WINDOW_WIDTH = 0.9
_WINDOW_SIDE_MARGIN = 0.1
_WINDOW_TOP_MARGIN = 0.15


class Source(models.Model):
    """A photo that people were cut from: upright, in sRGB, and without its metadata."""

    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="sources")
    sha256 = models.CharField(max_length=64, db_index=True, help_text="Of the file as it came.")
    file = models.FileField(upload_to=stored_name)
    small = models.FileField(upload_to=stored_name)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Source {self.pk}"


class Import(models.Model):
    """Files that were sent together, for the common pool or for an owner's private people."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="imports")
    by = models.CharField(max_length=150)
    title = models.CharField(max_length=255)
    credit = models.JSONField()
    cancelled = models.BooleanField(default=False)
    grown = models.BooleanField(default=False, help_text="From COCO's host, and seen by the automatic curator.")
    to_fetch = models.PositiveIntegerField(default=0, help_text="How many people it has yet to fetch from there.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"Import {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.id])

    @property
    def lane(self) -> str:
        return f"import {self.id}"


class Item(models.Model):
    """One file of an import. Each job takes one person from it."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="items")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=stored_name, blank=True)
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, blank=True)
    credit = models.JSONField(null=True, help_text="Its own, in place of the import's.")
    people = models.JSONField(null=True, help_text="Those still to be cut out; null until they have been looked for.")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    done = models.BooleanField(default=False)
    added = models.PositiveSmallIntegerField(default=0)
    skipped = models.JSONField(default=list, help_text="Why the file, or someone in it, was left out.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Item {self.pk}"


class Segments(models.QuerySet["Segment"]):
    def common(self) -> "Segments":
        return self.filter(owner=None)

    def among(self, ids: list[int]) -> "Segments":
        """As `id__in`, which takes Django a millisecond for every few hundred."""
        return self.extra(where=["pool_segment.id = ANY(%s::bigint[])"], params=[f"{{{','.join(map(str, ids))}}}"])

    def curated_by(self, owner: Owner) -> "Segments":
        """Their own, and for staff the common pool. Never another's."""
        return self.filter(models.Q(owner=owner) | models.Q(owner=None) if owner.is_staff else models.Q(owner=owner))


class Marked(models.Model):
    """What a person is recognised by in a later import. It holds no pixels."""

    key = models.CharField(max_length=80, unique=True)
    photo_sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    photo_hash = BitField(length=HASH_BITS, null=True, help_text="The photo's perceptual hash.")
    region = models.JSONField(null=True, help_text="A `compositor.people.regions.Region`: their place in the photo.")
    corners = models.JSONField(null=True, help_text="Of the cut-out in its photo.")
    fingerprint = BitField(length=FINGERPRINT_BITS, null=True)
    earlier_cuts = models.JSONField(
        default=list, help_text="The corners and fingerprint from before each correction of the mask."
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.key

    @property
    def cuts(self) -> list[dict[str, Any]]:
        """The corners and fingerprint of every version of the cut-out."""
        return [*self.earlier_cuts, {"corners": self.corners, "fingerprint": self.fingerprint}]

    @property
    def boxes(self) -> list[Box]:
        """Every box that the cut-out has had, in its photo's pixels."""
        return [Box(*cut["corners"]) for cut in self.cuts if cut["corners"]]


class Segment(Marked):
    """One person who can be cast."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"

    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="segments", help_text="None if common.")
    status = models.CharField(max_length=10, choices=Status, default=Status.APPROVED)
    licence = models.CharField(max_length=40, choices=LICENCES)
    source = models.URLField(blank=True)
    author = models.CharField(max_length=200, blank=True)
    batch = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="segments")
    photo = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="segments")
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    source_side = models.PositiveIntegerField(help_text="The longer side of the source photo, in pixels.")
    tags = models.JSONField()
    tags_version = models.CharField(max_length=40, help_text="Of the tagger, or of the starter pool's manifest.")
    curated = models.JSONField(
        default=dict, help_text="Each field or tag that a curator changed, and its value without that change."
    )
    cutouts = models.JSONField(
        help_text="A stored RGBA PNG for each kind of matte, named by content and never changed."
    )
    silhouette = models.BooleanField(help_text="The source photo could not be had, so only the shape is drawn.")
    quality = models.FloatField(default=0)
    flags = models.JSONField(default=list)
    swapped_out = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    changed = models.DateTimeField(auto_now=True, db_index=True)

    objects = Segments.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "quality"])]

    def get_absolute_url(self) -> str:
        return reverse("segment", args=[self.key])

    @property
    def credit(self) -> Credit:
        return Credit(source=self.source, licence=Licence(self.licence), author=self.author)

    @property
    def box(self) -> Box:
        """The cut-out's box in its photo. Without a stored photo, its own size at the origin."""
        return Box(*self.corners) if self.photo_id and self.corners else Box(0, 0, self.width, self.height)

    @property
    def window(self) -> Box:
        """The part of its photo that curators see."""
        if self.photo is None:
            return self.box
        box = self.box
        side = max((_WINDOW_WIDTH * box.height - box.width) / 2, _WINDOW_SIDE_MARGIN * box.height)
        return box.padded(side, _WINDOW_TOP_MARGIN * box.height).snapped((self.photo.width, self.photo.height))

    @property
    def small(self) -> str:
        """The stored name of the cut-out at screen size."""
        return self.cutouts.get("small", self.cutouts["soft"])

    @property
    def version(self) -> str:
        """Changes whenever the cut-out does."""
        return PurePosixPath(self.cutouts["soft"]).stem


class Embedding(models.Model):
    """A segment's global and local features, end to end, from one version of one descriptor."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="embeddings")
    descriptor = models.CharField(max_length=80)
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["descriptor", "segment"], name="one_embedding_each")]

    def __str__(self) -> str:
        return f"{self.descriptor} of {self.segment}"


class Change(models.Model):
    """Who changed what. Changes that were made together are undone together."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="changes")
    curator = models.ForeignKey(Owner, models.SET_NULL, null=True, related_name="changes")
    by = models.CharField(max_length=150)
    group = models.UUIDField(db_index=True)
    before = models.JSONField()
    after = models.JSONField()
    undoable = models.BooleanField(default=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Change {self.pk}"

    @property
    def differences(self) -> dict[str, tuple[Any, Any]]:
        """The old and new value of each field and tag that changed."""
        new = flat_values(self.after)
        return {name: (old, new.get(name)) for name, old in flat_values(self.before).items() if old != new.get(name)}

    @property
    def summary(self) -> str:
        is_undo = "undo" in self.after
        if "cutouts" in self.after:
            return "undid a correction of the mask" if is_undo else "corrected the mask"
        changed = "; ".join(f"{name} from “{old}” to “{new}”" for name, (old, new) in self.differences.items())
        return f"undid a change, setting {changed}" if is_undo else f"changed {changed}"


class Tombstone(Marked):
    """Someone who was purged. A private person's has only the key, and `by` is empty."""

    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(auto_now_add=True)


def flat_values(fields: dict[str, Any]) -> dict[str, Any]:
    """A segment's fields, with `tags` replaced by each tag under its own name."""
    flat = {name: value for name, value in fields.items() if name != "tags"}
    if "tags" in fields:
        flat |= _TAG_DEFAULTS | fields["tags"]
    return flat


for _model in (Source, Item):
    post_delete.connect(delete_files, _model)
