"""Stored files: their names, their removal, and the guard against a full disk."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import InterfaceError, OperationalError, models, transaction
from django.db.models.fields.files import FieldFile

from webapp.errors import is_disk_full

RESERVE = 200_000_000
"""Bytes that are left free for Postgres, which stops if it cannot write."""


class LocalStorage(FileSystemStorage):
    def _save(self, name: str, content: File) -> str:
        if shutil.disk_usage(PurePath(self.location).parent).free < RESERVE + content.size:
            raise OSError(errno.ENOSPC, "The disk is full.")
        try:
            return super()._save(name, content)  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise


def stored_name(instance: models.Model, filename: str) -> str:
    """A name of our own, so that no user's file name reaches the storage."""
    return f"{instance._meta.app_label}/{uuid.uuid4().hex}{PurePath(filename).suffix}"


def delete_later(name: str | None) -> None:
    """Once the transaction commits."""
    if name:
        transaction.on_commit(lambda: default_storage.delete(name))


def delete_files(instance: models.Model, **_: Any) -> None:
    """A receiver for `post_delete`."""
    for field in instance._meta.fields:
        if isinstance(field, models.FileField):
            delete_later(getattr(instance, field.name).name)


class NewFiles(list[str]):
    """The files that a piece of work has stored."""

    size = 0

    def add(self, field: FieldFile, suffix: str, content: bytes | File) -> None:
        file = ContentFile(content) if isinstance(content, bytes) else content
        field.save(f"file.{suffix}", file, save=False)
        self.append(str(field.name))
        self.size += file.size


@contextmanager
def new_files() -> Iterator[NewFiles]:
    """Deletes them if the block fails. A lost connection may hide a commit, so then they stay."""
    files = NewFiles()
    try:
        yield files
    except BaseException as error:
        if not isinstance(error, OperationalError | InterfaceError) or is_disk_full(error):
            for name in files:
                default_storage.delete(name)
        raise
