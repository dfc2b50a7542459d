"""Stored files: their names, their removal, and the guard against a full disk."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import InterfaceError, OperationalError, models, transaction
from django.db.models.fields.files import FieldFile
from django.http.multipartparser import MultiPartParserError

from webapp.errors import is_disk_full

RESERVE = 200_000_000
"""Bytes that are left free for Postgres, which stops if it cannot write."""


class LocalStorage(FileSystemStorage):
    def _save(self, name: str, content: File) -> str:
        Path(self.location).mkdir(mode=0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(self.location).free < RESERVE + content.size:
            raise OSError(errno.ENOSPC, "The disk is full.")
        try:
            return super()._save(name, content)  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise


class LargeUploadHandler(TemporaryFileUploadHandler):
    """Django ends a temporary file's name with the upload's extension, which may be too long for the file system."""

    def new_file(self, *args: Any, **options: Any) -> None:
        try:
            super().new_file(*args, **options)
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                raise MultiPartParserError("The file's name is too long.") from error
            raise


def stored_name(instance: models.Model, filename: str) -> str:
    """A name of our own, so that no user's file name reaches the storage."""
    return f"{instance._meta.app_label}/{uuid.uuid4().hex}{PurePath(filename).suffix}"


def delete_later(name: str | None) -> None:
    """Delete a stored file once the transaction commits."""
    if name:
        transaction.on_commit(lambda: default_storage.delete(name))


def delete_files(instance: models.Model, **_: Any) -> None:
    """A receiver for `post_delete`."""
    for field in instance._meta.fields:
        if isinstance(field, models.FileField):
            delete_later(getattr(instance, field.name).name)


class NewFiles(list[str]):
    """The names of the files that a job has stored, and their total `size` in bytes."""

    size = 0

    def add(self, field: FieldFile, suffix: str, content: bytes | File) -> None:
        file = ContentFile(content) if isinstance(content, bytes) else content
        field.save(f"file.{suffix}", file, save=False)
        self.append(str(field.name))
        self.size += file.size


@contextmanager
def new_files() -> Iterator[NewFiles]:
    """Deletes the files that the block stored if it fails, unless it lost Postgres, which may have committed."""
    files = NewFiles()
    try:
        yield files
    except BaseException as error:
        if not isinstance(error, OperationalError | InterfaceError) or is_disk_full(error):
            for name in files:
                default_storage.delete(name)
        raise
