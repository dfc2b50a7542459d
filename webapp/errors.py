"""Refusals that any view, API route or job may end in."""

import errno

DISK_FULL = "The server's disk is full, so nothing was changed. Tell its admin, or try again later."
EXPIRED_PAGE = "This page has expired, or your browser blocks the site's cookies. Reload the page and try again."
NO_DATABASE = "The database does not answer. Try again in a moment."
OUR_FAULT = "Something went wrong on our side. Your photo is safe: try again."


class RefusalError(Exception):
    """The message is for the user, and `status` is the answer's."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


def is_disk_full(error: BaseException) -> bool:
    """Whether the file system or Postgres raised this for lack of space."""
    from_files = isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}
    return from_files or getattr(error.__cause__, "sqlstate", None) == "53100"
