import uuid

from django.contrib.postgres.indexes import OpClass
from django.db import models
from django.db.models.functions import Cast
from django.db.models.signals import post_delete
from django.urls import reverse
from pgvector.django import BitField, HalfVectorField, HnswIndex

from compositor.core.document import Credit
from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.people.appearance import FINGERPRINT_BITS
from webapp.accounts.models import Owner
from webapp.jobs.models import Job
from webapp.storage import delete_files, stored_name

LICENCES = [(licence.value, licence.value) for licence in Licence]
INDEXED = {"dinov2-small-1": 768}
"""The descriptors that have an index, and their lengths. The paper's 4,096 are more than pgvector can index."""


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

    def curated_by(self, owner: Owner) -> "Segments":
        """Their own, and for staff the common pool. Never another's."""
        return self.filter(models.Q(owner=owner) | models.Q(owner=None) if owner.is_staff else models.Q(owner=owner))


class Segment(models.Model):
    """One person who can be cast."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"

    key = models.CharField(max_length=80, unique=True)
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="segments", help_text="None if common.")
    status = models.CharField(max_length=10, choices=Status, default=Status.APPROVED)
    licence = models.CharField(max_length=40, choices=LICENCES)
    source = models.URLField(blank=True)
    author = models.CharField(max_length=200, blank=True)
    batch = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="segments")
    photo = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="segments")
    photo_sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    corners = models.JSONField(null=True, help_text="Of the cut-out in its photo.")
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    source_side = models.PositiveIntegerField(help_text="The longer side of the source photo, in pixels.")
    tags = models.JSONField()
    cutouts = models.JSONField(
        help_text="A stored RGBA PNG for each kind of matte, named by content and never changed."
    )
    silhouette = models.BooleanField(help_text="The source photo could not be had, so only the shape is drawn.")
    quality = models.FloatField(default=0)
    flags = models.JSONField(default=list)
    fingerprint = BitField(length=FINGERPRINT_BITS, null=True)
    swapped_out = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)

    objects = Segments.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "quality"])]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("segment", args=[self.key])

    @property
    def credit(self) -> Credit:
        return Credit(source=self.source, licence=Licence(self.licence), author=self.author)

    @property
    def box(self) -> Box:
        """In its photo; without one, in itself."""
        return Box(*self.corners) if self.photo_id and self.corners else Box(0, 0, self.width, self.height)

    @property
    def window(self) -> Box:
        """The part of its photo that curators see."""
        if self.photo is None:
            return self.box
        box = self.box
        wider = box.padded(max(0.45 * box.height - box.width / 2, 0.1 * box.height), 0.15 * box.height)
        return wider.snapped((self.photo.width, self.photo.height))

    @property
    def small(self) -> str:
        return self.cutouts.get("small", self.cutouts["soft"])


class Embedding(models.Model):
    """A segment's global and local features, end to end, from one version of one descriptor."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="embeddings")
    descriptor = models.CharField(max_length=80)
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["descriptor", "segment"], name="one_embedding_each")]
        indexes = [
            HnswIndex(
                OpClass(Cast("vector", HalfVectorField(dimensions=length)), "halfvec_cosine_ops"),
                name=f"near_{descriptor.replace('-', '_')}",
                condition=models.Q(descriptor=descriptor),
            )
            for descriptor, length in INDEXED.items()
        ]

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
    def summary(self) -> str:
        if "cutouts" in self.after:
            return "corrected the mask" if "undo" not in self.after else "undid a correction of the mask"
        old, new = (fields | fields.get("tags", {}) for fields in (self.before, self.after))
        names = (name for name in old if name != "tags" and old[name] != new.get(name))
        changed = "; ".join(f"{name.replace('_', ' ')} from “{old[name]}” to “{new.get(name)}”" for name in names)
        return f"{'undid a change, setting' if 'undo' in self.after else 'changed'} {changed}"


class Tombstone(models.Model):
    """Someone who was purged: enough to know them again, and none of their pixels."""

    key = models.CharField(max_length=80, unique=True)
    photo_sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    corners = models.JSONField(null=True)
    fingerprint = BitField(length=FINGERPRINT_BITS, null=True)
    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key


for _model in (Source, Item):
    post_delete.connect(delete_files, _model)
