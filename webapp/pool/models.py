from django.db import models
from pgvector.django import HalfVectorField

from compositor.licences import Licence


class Segment(models.Model):
    """One person who can be cast."""

    key = models.CharField(max_length=80, unique=True)
    active = models.BooleanField(default=True, help_text="Untick to stop casting this person. Saved pictures stay.")
    licence = models.CharField(max_length=40, choices=[(licence.value, licence.value) for licence in Licence])
    source = models.URLField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    source_side = models.PositiveIntegerField(help_text="The longer side of the source photo, in pixels.")
    tags = models.JSONField()
    cutouts = models.JSONField(
        help_text="A stored RGBA PNG for each kind of matte, named by content and never changed."
    )
    silhouette = models.BooleanField(help_text="The source photo could not be had, so only the shape is drawn.")

    def __str__(self) -> str:
        return self.key


class Embedding(models.Model):
    """A segment's global and local features, end to end, from one version of one descriptor."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="embeddings")
    descriptor = models.CharField(max_length=80)
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["descriptor", "segment"], name="one_embedding_each")]

    def __str__(self) -> str:
        return f"{self.descriptor} of {self.segment}"
