"""Plans and starts the common pool's growth from COCO's host. `tasks.fetching` does the work."""

import shutil
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from compositor.core.credits import CheckedCredit
from compositor.networks.catalogue import SIGLIP, is_fetched
from webapp import locks
from webapp.errors import RefusalError
from webapp.pool import intake
from webapp.pool.models import Import, Segment
from webapp.storage import RESERVE

SPLIT = "train2017"
TITLE = f"COCO {SPLIT}"
ARCHIVE = "annotations_trainval2017.zip"
USUAL_SIZE = 4100
"""The size of the pool of Tan et al."""
MAX_SIZE = 10**6
_STEP = 1000
_SECONDS_EACH = 3
"""An import from a photo of COCO's size on two cores, rounded up from the measurement in docs/speed.md."""
_BYTES_EACH = 400_000
"""A person's photo at two sizes, their cut-out and their rows: the mean of a sample of COCO, rounded up."""
_ANNOTATION_BYTES = 700_000_000
"""The archive, and the database through which it is sorted."""
_ANNOTATION_SECONDS = 300


class Plan(NamedTuple):
    """What growing to a size would take."""

    present: int
    """The common pool's people, approved or pending."""
    people: int
    seconds: int
    needed: int
    free: int
    """Bytes that it needs, and that the disk of PASSERBY_HOME has."""

    @classmethod
    def to(cls, size: int) -> "Plan":
        present = _present()
        people = max(size - present, 0)
        seconds = people * _SECONDS_EACH
        needed = people * _BYTES_EACH
        if not (annotations_on_disk() or (downloads_folder() / ARCHIVE).exists()):
            seconds += _ANNOTATION_SECONDS
            needed += _ANNOTATION_BYTES
        if not is_fetched(SIGLIP):
            needed += SIGLIP.megabytes * 10**6
        return cls(present, people, seconds, needed, shutil.disk_usage(settings.PASSERBY_HOME).free)

    @property
    def size(self) -> int:
        return self.present + self.people

    @property
    def duration(self) -> str:
        minutes = max(round(self.seconds / 60), 2)
        return f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60)} hours"

    @property
    def disk(self) -> str:
        return f"{max(self.needed / 1e9, 0.1):.1f} GB of disk, with {self.free / 1e9:,.1f} GB free"


def suggested_size() -> int:
    return max(USUAL_SIZE, _present() + _STEP)


@transaction.atomic
def start(plan: Plan, by: str) -> Import:
    """Queue the growth, or raise RefusalError. Only one runs at a time."""
    locks.lock("growing")
    if not plan.people:
        raise RefusalError(f"The pool has {plan.present:,} people already.", 400)
    if unfinished():
        raise RefusalError("The pool is growing already. Let that finish, or cancel it.", 409)
    if plan.needed + RESERVE > plan.free:
        raise RefusalError(f"That needs about {plan.disk}. Ask for fewer people, or make room.", 507)
    credit = CheckedCredit().model_dump(mode="json")
    batch = Import.objects.create(title=TITLE, by=by, credit=credit, grown=True, to_fetch=plan.people)
    intake.resume(batch)
    return batch


def unfinished() -> Import | None:
    """The growth that is running, or that stopped without being cancelled."""
    return Import.objects.filter(Q(to_fetch__gt=0) | Q(items__done=False), grown=True, cancelled=False).first()


def downloads_folder() -> Path:
    return settings.PASSERBY_HOME / "downloads"


def annotations_on_disk() -> Path | None:
    """COCO's `annotations` folder, if it is here unpacked."""
    folders = (root / "annotations" for root in (settings.COCO_DIR, downloads_folder()) if root)
    return next((folder for folder in folders if (folder / f"instances_{SPLIT}.json").exists()), None)


def _present() -> int:
    return Segment.objects.common().exclude(status=Segment.Status.REJECTED).count()
