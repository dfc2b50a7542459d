"""Who is calling, and what is theirs."""

from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from webapp.accounts.models import Owner
from webapp.accounts.ownership import owner_of, owner_with_token
from webapp.compositions.models import Revision
from webapp.compositions.serving import owned
from webapp.errors import EXPIRED_PAGE


class Request(HttpRequest):
    auth: Owner


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Owner | None:
        return owner_with_token(token)


def browser(request: HttpRequest) -> Owner | None:
    """The site's own pages call with their cookies, and so need Django's check against forged requests."""
    owner = None if "Authorization" in request.headers else owner_of(request)
    if owner and check_csrf(request):
        raise HttpError(403, EXPIRED_PAGE)
    return owner


def revision_of(request: Request, id: UUID, number: int | None = None) -> Revision:
    """One revision of the caller's composition; by default the current one."""
    composition = owned(request.auth, id)
    if number is not None:
        return get_object_or_404(composition.revisions.defer("content"), id=number)
    if composition.current is None:
        raise HttpError(409, "This composition has no picture yet.")
    return composition.current
