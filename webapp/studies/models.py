import secrets
import uuid
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse

from compositor.methods import METHODS
from webapp.storage import delete_files, stored_name

BEST_OF_8 = "best8"
REAL = "real"
UPLOADED = "uploaded"
KINDS = {name: method.label for name, method in METHODS.items()} | {BEST_OF_8: "Best of the top 8", REAL: "Real photos"}
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
ID_PLACEHOLDER = "ID"
"""Stands for the participant's id in the link for a panel other than Prolific."""
TEXTURED_OPINIONS = 25
SILHOUETTE_OPINIONS = 11
"""Opinions for each picture, as in section 6.2 of the paper."""
PRACTICE = 2
"""How many real photos a participant practises on, and how many obvious fakes."""
EXAMPLES = 4
"""How many real silhouettes are shown with the instructions."""
LONGEST_NAME = 60
"""Of a condition."""
PSEUDONYM_LENGTH = 12
"""How many of a pseudonym's characters are shown and exported."""
CONSENT = (
    "You will see some photos, and say of each whether it looks real or fake. We record your answers and how long "
    "they took, and your panel id so that you can be paid. We do not record your IP address. Results are published "
    "without your id. You may stop at any time, and have your answers deleted."
)


def _between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def new_token() -> str:
    return secrets.token_hex(16)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        PAUSED = "paused"
        CLOSED = "closed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    title = models.CharField(max_length=120, help_text="Participants do not see it.")
    silhouettes = models.BooleanField(default=False, help_text="Fill the people with white, in real photos too.")
    pictures = models.PositiveSmallIntegerField("backgrounds", default=80, validators=_between(2, 500))
    people = models.PositiveSmallIntegerField("people added", default=1, validators=_between(1, 5))
    opinions = models.PositiveSmallIntegerField(
        blank=True, validators=_between(1, 500), help_text="Per picture: 25, or 11 for silhouettes."
    )
    seconds = models.FloatField(default=10, validators=_between(0.5, 120), help_text="For each picture.")
    controls = models.PositiveSmallIntegerField(
        default=10, validators=_between(1, 50), help_text="Real ones, and as many obvious fakes."
    )
    pass_mark = models.PositiveSmallIntegerField(
        default=80, validators=_between(0, 100), help_text="Per cent of controls."
    )
    patience = models.FloatField(
        default=10, validators=_between(0.01, 1440), help_text="Minutes of silence after which a place is filled again."
    )
    consent = models.TextField(
        default=CONSENT, max_length=20_000, help_text="Add who you are, and your ethics approval."
    )
    id_parameter = models.CharField(
        max_length=40,
        blank=True,
        validators=[RegexValidator(r"^[A-Za-z0-9_-]+\Z")],
        help_text="PROLIFIC_PID for Prolific, or another panel's. Empty for a plain link.",
    )
    completion_code = models.CharField(max_length=100, blank=True)
    completion_url = models.CharField(
        "completion URL",
        max_length=500,
        blank=True,
        validators=[RegexValidator(r"^https://\S+\Z", "Give an https URL.")],
        help_text="For other panels than Prolific. {code} and {id} are filled in.",
    )
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.title

    def save(self, **options: Any) -> None:
        if not self.opinions:
            self.opinions = SILHOUETTE_OPINIONS if self.silhouettes else TEXTURED_OPINIONS
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.id])

    @property
    def lane(self) -> str:
        """The queue's lane for the jobs that make its pictures."""
        return f"study {self.id}"

    @property
    def kinds(self) -> list[str]:
        """Those of its conditions, other systems aside."""
        return list(self.conditions.exclude(kind=UPLOADED).values_list("kind", flat=True))

    @property
    def live_stimuli(self) -> "models.QuerySet[Stimulus]":
        """Its pictures, less those that a purge has removed."""
        return self.stimuli.exclude(file="")

    @property
    def is_prolific(self) -> bool:
        return self.id_parameter == "PROLIFIC_PID"

    def link(self, site: str = "") -> str:
        """The participants' link, with placeholders for the panel to fill in. `site` is used without a public URL."""
        url = (settings.PUBLIC_URL or site) + reverse("enter", args=[self.token])
        if self.is_prolific:
            return url + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
        if self.id_parameter:
            return f"{url}?{self.id_parameter}={ID_PLACEHOLDER}"
        return url


class Condition(models.Model):
    """One source of pictures that the study compares. Each participant sees one."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="conditions")
    kind = models.CharField(max_length=20, help_text="A method's name, best8, real or uploaded.")
    name = models.CharField(max_length=LONGEST_NAME)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Material(models.Model):
    """A photo that the researcher gave. It is deleted at launch, and only its name and credit stay."""

    class Role(models.TextChoices):
        BACKGROUND = "background"
        REAL = "real"
        UPLOADED = "uploaded"

    study = models.ForeignKey(Study, models.CASCADE, related_name="materials")
    role = models.CharField(max_length=10, choices=Role)
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=stored_name, blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    credit = models.TextField(blank=True)
    dropped = models.TextField(blank=True, help_text="Why it is in no condition.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def stem(self) -> str:
        """The name by which another system's picture is matched to its background."""
        return PurePosixPath(self.name).stem.casefold()


class Stimulus(models.Model):
    """A finished picture. It never changes, though a purge deletes it."""

    class Role(models.TextChoices):
        TEST = "test"
        OPTION = "option", "one of a top 8 that is not picked"
        CONTROL = "control"
        PRACTICE = "practice"
        EXAMPLE = "example"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, related_name="stimuli")
    material = models.ForeignKey(Material, models.CASCADE, related_name="stimuli")
    role = models.CharField(max_length=10, choices=Role)
    real = models.BooleanField()
    rank = models.PositiveSmallIntegerField(default=0)
    file = models.FileField(upload_to=stored_name, blank=True)
    segments = models.JSONField(default=list)
    credits = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.id)


class Participant(models.Model):
    """Someone who consented. `secret` is their cookie, and `pseudonym` their name in the exported judgments."""

    class Status(models.TextChoices):
        ACTIVE = "active", "did not finish"
        PASSED = "passed", "passed the controls"
        CARELESS = "careless", "failed the controls"
        SLOW = "slow", "answered under half of the controls in time"
        WITHDREW = "withdrew", "withdrew before finishing"
        RETRACTED = "retracted", "finished, and then withdrew"
        DELETED = "deleted", "had their data deleted"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="participants")
    pseudonym = models.CharField(max_length=32, default=new_token)
    secret = models.CharField(max_length=32, default=new_token, unique=True)
    panel_id = models.CharField(max_length=100, blank=True)
    panel_session = models.CharField(max_length=100, blank=True)
    identity = models.CharField(max_length=64, help_text="A keyed hash of their id, which outlasts deletion.")
    preview = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    started = models.DateTimeField(auto_now_add=True)
    seen = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "identity"], name="nobody_twice")]

    def __str__(self) -> str:
        return self.pseudonym[:PSEUDONYM_LENGTH]

    @property
    def has_finished(self) -> bool:
        return self.status not in {self.Status.ACTIVE, self.Status.WITHDREW, self.Status.DELETED}

    @property
    def has_withdrawn(self) -> bool:
        return self.status in {self.Status.WITHDREW, self.Status.RETRACTED}


class Trial(models.Model):
    """One picture for one participant, and their judgment of it."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="trials")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="trials")
    position = models.PositiveSmallIntegerField()
    shown = models.DateTimeField(null=True)
    page = models.CharField(max_length=40, blank=True, help_text="Which load of the page showed it.")
    closed = models.BooleanField(default=False)
    real = models.BooleanField(null=True, help_text="Their answer.")
    milliseconds = models.PositiveIntegerField(null=True)
    server_milliseconds = models.PositiveIntegerField(null=True)
    in_time = models.BooleanField(default=False, help_text="Whether there is an answer that counts.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["participant", "position"], name="one_trial_each")]

    def __str__(self) -> str:
        return f"Trial {self.pk}"


for _model in (Material, Stimulus):
    post_delete.connect(delete_files, _model)
