"""What every page's template knows of the pool."""

from typing import Any

from django.http import HttpRequest

from webapp.accounts.ownership import owner_of


def has_people(request: HttpRequest) -> dict[str, Any]:
    """A context processor: whether the visitor has private people."""
    return {"has_people": lambda: (owner := owner_of(request)) and owner.segments.exists()}
