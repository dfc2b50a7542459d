import uuid
from functools import cached_property
from pathlib import PurePath
from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

from compositor.document import Document
from webapp.accounts.models import Owner


def stored_name(_: models.Model, filename: str) -> str:
    """A name of our own, so that no user's file name reaches the storage."""
    return f"compositions/{uuid.uuid4().hex}{PurePath(filename).suffix}"


class Composition(models.Model):
    """A photo, and every revision made from it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="compositions")
    name = models.CharField(max_length=255)
    upload = models.FileField(upload_to=stored_name)
    before = models.FileField(upload_to=stored_name, blank=True)
    analysis = models.FileField(upload_to=stored_name, blank=True)
    current = models.ForeignKey("Revision", models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("composition", args=[self.id])

    @cached_property
    def job(self) -> "Job":
        """The latest job that casts people. Every composition is created with one."""
        return self.jobs.exclude(kind=Job.Kind.EXPORT).latest("id")


class Revision(models.Model):
    """A document, and the pictures rendered from it so far."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="revisions")
    made_by = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="revisions")
    content = models.JSONField()
    preview = models.FileField(upload_to=stored_name)
    jpg = models.FileField(upload_to=stored_name, blank=True)
    png = models.FileField(upload_to=stored_name, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Revision {self.pk}"

    @cached_property
    def document(self) -> Document:
        return Document.model_validate(self.content)


class Job(models.Model):
    """A piece of work. This row is the truth; the message in Redis is only a nudge."""

    class Kind(models.TextChoices):
        COMPOSE = "compose"
        TOP8 = "top8"
        EXPORT = "export"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    class Queue(models.TextChoices):
        NETWORK = "network"
        LIGHT = "light"

    class Stage(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        READING = "reading", "Reading the photo"
        CASTING = "casting", "Choosing where and who"
        RENDERING = "rendering", "Painting them in"

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=10, choices=Kind)
    arguments = models.JSONField()
    queue = models.CharField(max_length=10, choices=Queue)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["status", "queue"])]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def pending(self) -> bool:
        return self.status in {self.Status.QUEUED, self.Status.RUNNING}


class Worker(models.Model):
    """A worker process that is warm, and when it last said so."""

    queue = models.CharField(max_length=10, choices=Job.Queue)
    host = models.CharField(max_length=255)
    seen = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "host"], name="one_worker_row_each")]

    def __str__(self) -> str:
        return f"{self.queue}@{self.host}"


@receiver(post_delete, sender=Composition)
@receiver(post_delete, sender=Revision)
def _delete_files(instance: models.Model, **_: Any) -> None:
    for field in instance._meta.fields:
        if isinstance(field, models.FileField) and (file := getattr(instance, field.name)):
            transaction.on_commit(lambda file=file: file.storage.delete(file.name))  # type: ignore[misc]
