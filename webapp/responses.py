"""File responses that shared caches must not keep."""

import io
import tempfile
from collections.abc import Callable
from typing import IO, Any

from django.http import FileResponse


def private(file: IO[bytes], **options: Any) -> FileResponse:
    return FileResponse(file, headers={"Cache-Control": "private, no-cache"}, **options)


def served(content: bytes, kind: str) -> FileResponse:
    return private(io.BytesIO(content), content_type=kind)


def download(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    """A file that may be too large to hold in memory."""
    content = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write(content)
    content.seek(0)
    return private(content, as_attachment=True, filename=name)
