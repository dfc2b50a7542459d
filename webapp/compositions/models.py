import uuid
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from django.db import models, transaction
from django.db.models.functions import Greatest
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Document
from compositor.core.photo import Photo, decode
from compositor.export import suffix
from webapp.accounts.models import Owner
from webapp.compositions.json_text import JSONTextField
from webapp.jobs.models import Job
from webapp.storage import delete_files, stored_name

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks


class Composition(models.Model):
    """A photo, and every revision made from it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="compositions")
    name = models.CharField(max_length=255)
    current = models.ForeignKey("Revision", models.SET_NULL, null=True, blank=True, related_name="+")
    size = models.PositiveBigIntegerField(default=0, help_text="Of its files except exports, in bytes.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("composition", args=[self.id])

    @cached_property
    def job(self) -> "PictureJob":
        """The latest job that casts people from a brief. Every composition is created with one."""
        return self.jobs.filter(kind__in=[Job.Kind.COMPOSE, Job.Kind.TOP8]).latest("id")

    def progress(self) -> "tuple[PictureJob, Revision | None]":
        """That job and the current revision, read in this order so that a finished job always has its picture."""
        job = self.job
        self.current = Revision.objects.filter(id__in=Composition.objects.filter(id=self.id).values("current")).first()
        return job, self.current

    @transaction.atomic
    def remove(self) -> None:
        """Delete it and its files, once any job that is saving has finished."""
        for locked in Composition.objects.select_for_update().filter(id=self.id):
            locked.delete()

    def grow(self, size: int) -> None:
        """Add these bytes, which may be negative, to what counts against the owner's quota."""
        Composition.objects.filter(id=self.id).update(size=Greatest(models.F("size") + size, 0))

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
    made_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="revisions")
    undo = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    redo = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    content = JSONTextField()
    preview = models.FileField(upload_to=stored_name, blank=True, help_text="If empty, it is drawn on request.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Revision {self.pk}"

    @classmethod
    def of(cls, document: Document, **fields: Any) -> "Revision":
        """An unsaved revision."""
        revision = cls(content=document.model_dump(mode="json"), **fields)
        revision.document = document
        return revision

    @cached_property
    def document(self) -> Document:
        return Document.model_validate(self.content)

    def siblings(self) -> "models.QuerySet[Revision]":
        """The revisions that its job made, itself included: eight, for a top 8."""
        return Revision.objects.filter(composition=self.composition_id, made_by=self.made_by_id)


class Export(models.Model):
    """A revision at full size, in one format. It is a cache: see `caches`."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="exports")
    format = models.CharField(max_length=10)
    file = models.FileField(upload_to=stored_name)
    created = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "format"], name="one_export_each")]

    def __str__(self) -> str:
        return f"{self.format} of {self.revision}"


class Patch(models.Model):
    """A picture that documents pin: what is painted over someone who was erased, or a depth pass. See `known`."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="patches")
    file = models.FileField(upload_to=stored_name)

    def __str__(self) -> str:
        return f"Patch {self.pk}"


class PictureJob(Job):
    """A job that makes, changes or exports a picture. It is deleted with its composition."""

    composition = models.ForeignKey(Composition, models.CASCADE, related_name="jobs")
    background = models.ForeignKey(Background, models.CASCADE, related_name="+")
    base = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+", help_text="What it starts from.")

    @property
    def brief(self) -> Brief:
        """Of a job that casts people."""
        return Brief(**{name: value for name, value in self.arguments.items() if name != "known"})


for _model in (Background, Export, Patch, Revision):
    post_delete.connect(delete_files, _model)
