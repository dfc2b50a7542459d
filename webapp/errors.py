"""Refusals that any view, API route or job may end in."""

import errno

DISK_FULL = "The server's disk is full, so nothing was changed. Tell its admin, or try again later."


class RefusalError(Exception):
    """The message is for the user, and `status` is the answer's."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


def is_disk_full(error: BaseException) -> bool:
    """From the file system, or from Postgres."""
    from_files = isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}
    return from_files or getattr(error.__cause__, "sqlstate", None) == "53100"
