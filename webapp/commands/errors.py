"""Turns whatever stops a command into one line for its user."""

import os
import traceback

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import InterfaceError, OperationalError

from compositor.core.coco import CocoError
from compositor.core.photo import PhotoError
from compositor.editing.context import EditError
from compositor.networks.catalogue import DownloadError
from compositor.networks.weights import WeightsError
from compositor.people.cut import CutError
from webapp.errors import RefusalError

WORDED = (CocoError, CutError, DownloadError, EditError, PhotoError, RefusalError, WeightsError)
"""Our own errors, whose messages are written for users."""
FATAL = (CommandError, DownloadError, WeightsError, OSError, OperationalError, InterfaceError)
"""Faults of the machine or the installation, which the next photo would meet too."""


def explain(error: Exception) -> str:
    """With PASSERBY_VERBOSE set, also prints the traceback."""
    if os.environ.get("PASSERBY_VERBOSE"):
        traceback.print_exception(error)
    if isinstance(error, (*WORDED, CommandError, ImproperlyConfigured)):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    message = " ".join(str(error).split())
    if isinstance(error, OperationalError | InterfaceError):
        return f"The database failed: {message}"
    return f"Unexpected {type(error).__name__} ({message}). Set PASSERBY_VERBOSE=1 to see where it happened."
