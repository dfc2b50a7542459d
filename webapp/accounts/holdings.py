"""How accounts reaches what an owner has in the apps above it: for limits, log-in, export and deletion."""

from abc import ABC, abstractmethod
from typing import Any
from zipfile import ZipFile

from django.db.models import QuerySet, Sum

from webapp.accounts.models import Owner


class Holdings(ABC):
    """An app that stores something for owners adds an instance to `REGISTERED` as Django starts."""

    @abstractmethod
    def stored_bytes(self, owner: Owner) -> int:
        """What counts against the owner's storage quota."""

    def waiting_jobs(self, owner: Owner | None, client: str) -> int:
        """The unfinished jobs that count against the limit: a guest's by `client`, or else the owner's."""
        return 0

    @abstractmethod
    def transfer(self, guest: Owner, owner: Owner) -> None:
        """Move all that a guest has to the account that they logged in to."""

    @abstractmethod
    def export(self, owner: Owner, files: ZipFile) -> dict[str, Any]:
        """Add the owner's files to the ZIP, and return any entries for its `account.json`."""

    @abstractmethod
    def delete(self, owner: Owner) -> None:
        """Remove whatever needs more care than the cascade from the owner's row."""


REGISTERED: list[Holdings] = []


def total_size(rows: QuerySet[Any]) -> int:
    return rows.aggregate(total=Sum("size"))["total"] or 0
