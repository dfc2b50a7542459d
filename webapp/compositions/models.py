import uuid
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.urls import reverse

from compositor.analysis.scene import Scene
from compositor.core.document import Document
from compositor.core.photo import Photo, decode
from compositor.export import suffix
from webapp.accounts.models import Owner
from webapp.storage import delete_files, stored_name

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks


class Composition(models.Model):
    """A photo, and every revision made from it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="compositions")
    name = models.CharField(max_length=255)
    current = models.ForeignKey("Revision", models.SET_NULL, null=True, blank=True, related_name="+")
    size = models.PositiveBigIntegerField(default=0, help_text="Of its files, in bytes.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("composition", args=[self.id])

    @cached_property
    def job(self) -> "Job":
        """The latest job that casts people from a brief. Every composition is created with one."""
        return self.jobs.filter(kind__in=[Job.Kind.COMPOSE, Job.Kind.TOP8]).latest("id")

    def progress(self) -> "tuple[Job, Revision | None]":
        """That job and the current revision, read in this order so that a finished job always has its picture."""
        job = self.job
        self.refresh_from_db(fields=["current"])
        return job, self.current

    @transaction.atomic
    def remove(self) -> None:
        """Delete it and its files, once any job that is saving has finished."""
        for locked in Composition.objects.select_for_update().filter(id=self.id):
            locked.delete()

    def grow(self, size: int) -> None:
        Composition.objects.filter(id=self.id).update(size=models.F("size") + size)

    @property
    def background(self) -> "Background":
        return self.current.background if self.current else self.backgrounds.earliest("id")

    def file_name(self, format: str) -> str:
        return f"{PurePath(self.name).stem}-passerby{suffix(format)}"


class Background(models.Model):
    """An upload, untouched, with a copy for the screen and its analysis."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="backgrounds")
    upload = models.FileField(upload_to=stored_name)
    small = models.FileField(upload_to=stored_name, blank=True)
    analysis = models.FileField(upload_to=stored_name, blank=True)

    def __str__(self) -> str:
        return f"Background {self.pk}"

    def photo(self) -> Photo:
        with self.upload.open("rb") as file:
            return decode(file)

    def scene(self, networks: "Networks | None") -> Scene:
        with self.analysis.open("rb") as file:
            return Scene.load(file, networks)


class Revision(models.Model):
    """A document, and its preview."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="revisions")
    background = models.ForeignKey(Background, models.CASCADE, related_name="+")
    made_by = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="revisions")
    undo = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    redo = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    content = models.JSONField()
    preview = models.FileField(upload_to=stored_name, blank=True, help_text="Empty after a purge, until asked for.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Revision {self.pk}"

    @cached_property
    def document(self) -> Document:
        return Document.model_validate(self.content)

    def siblings(self) -> "models.QuerySet[Revision]":
        """All that its job made: eight, for a top 8."""
        return Revision.objects.filter(composition=self.composition_id, made_by=self.made_by_id)


class Export(models.Model):
    """A revision at full size, in one format."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="exports")
    format = models.CharField(max_length=10)
    file = models.FileField(upload_to=stored_name)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "format"], name="one_export_each")]

    def __str__(self) -> str:
        return f"{self.format} of {self.revision}"


class Patch(models.Model):
    """What a document paints over a person who was erased."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="patches")
    file = models.FileField(upload_to=stored_name)

    def __str__(self) -> str:
        return f"Patch {self.pk}"


class Jobs(models.QuerySet["Job"]):
    def unfinished(self) -> "Jobs":
        return self.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])


class Job(models.Model):
    """A piece of work. This row is the truth; the message in Redis is only a nudge."""

    class Kind(models.TextChoices):
        COMPOSE = "compose"
        TOP8 = "top8"
        EDIT = "edit"
        BACKGROUND = "background"
        EXPORT = "export"
        PREVIEW = "preview"
        CORRECT = "correct"
        IMPORT = "import"
        EMBED = "embed"
        STUDY = "study"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    class Queue(models.TextChoices):
        NETWORK = "network"
        LIGHT = "light"
        EXPORT = "export"

    class Stage(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        READING = "reading", "Reading the photo"
        CASTING = "casting", "Choosing where and who"
        RENDERING = "rendering", "Painting them in"

    composition = models.ForeignKey(Composition, models.CASCADE, null=True, related_name="jobs")
    background = models.ForeignKey(Background, models.CASCADE, null=True, related_name="+")
    base = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+", help_text="What it starts from.")
    kind = models.CharField(max_length=10, choices=Kind)
    arguments = models.JSONField()
    queue = models.CharField(max_length=10, choices=Queue)
    chore = models.BooleanField(default=False, help_text="Done only when nobody is waiting, and then forgotten.")
    lane = models.CharField(max_length=60, blank=True, db_index=True)
    turn = models.BigIntegerField(default=0)
    client = models.CharField(max_length=32, blank=True, help_text="Stands for a guest's address, until it ends.")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    code = models.PositiveSmallIntegerField(default=422, help_text="The HTTP status of its error.")
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)

    objects = Jobs.as_manager()

    class Meta:
        indexes = [models.Index(fields=["status", "queue", "chore", "turn", "id"])]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_chore(self) -> bool:
        return self.kind in {self.Kind.IMPORT, self.Kind.EMBED, self.Kind.STUDY}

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


for _model in (Background, Export, Patch, Revision):
    post_delete.connect(delete_files, _model)
