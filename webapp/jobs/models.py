from django.db import models


class Jobs(models.QuerySet["Job"]):
    def unfinished(self) -> "Jobs":
        return self.filter(status__in=Job.UNFINISHED)


class Job(models.Model):
    """A piece of work. This row holds all of it: the message in Redis only wakes a worker."""

    class Kind(models.TextChoices):
        COMPOSE = "compose"
        TOP8 = "top8"
        EDIT = "edit"
        BACKGROUND = "background"
        EXPORT = "export"
        PREVIEW = "preview"
        WARM = "warm"
        CORRECT = "correct"
        IMPORT = "import"
        GROW = "grow"
        DATASET = "dataset"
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
        LARGE = "large", "Large export"

    class Stage(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        READING = "reading", "Reading the photo"
        CASTING = "casting", "Choosing where and who"
        RENDERING = "rendering", "Painting them in"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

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
        indexes = [models.Index(fields=["status", "queue", "chore", "turn", "id"], name="jobs_in_turn")]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_chore(self) -> bool:
        kinds = self.Kind
        return self.kind in {kinds.WARM, kinds.IMPORT, kinds.GROW, kinds.DATASET, kinds.EMBED, kinds.STUDY}

    @property
    def expires(self) -> bool:
        """Whether it is a change that a request waits for. It must not be saved after that request was refused."""
        return self.kind in {self.Kind.EDIT, self.Kind.BACKGROUND, self.Kind.CORRECT}

    @property
    def pending(self) -> bool:
        return self.status in self.UNFINISHED


class Worker(models.Model):
    """A worker process that is ready for jobs, and the time of its last heartbeat."""

    queue = models.CharField(max_length=10, choices=Job.Queue)
    host = models.CharField(max_length=255)
    seen = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "host"], name="one_worker_row_each")]

    def __str__(self) -> str:
        return f"{self.queue}@{self.host}"
