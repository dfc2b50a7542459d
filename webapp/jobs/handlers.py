"""Which function does each kind of job. Each app registers its own as Django starts."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

from webapp.jobs.models import Job
from webapp.storage import NewFiles

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

Handler = Callable[[Job, "Networks | None", NewFiles], None]
_paths: dict[str, str] = {}


def register(path: str, *kinds: Job.Kind) -> None:
    """`path` is the function's dotted name, so that a worker imports only what its own jobs need."""
    _paths.update(dict.fromkeys(kinds, path))


def handler_for(kind: str) -> Handler:
    return import_string(_paths[kind])
