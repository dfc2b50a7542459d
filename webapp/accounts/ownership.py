"""Finds the owner behind a request."""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse

from webapp.accounts import holdings
from webapp.accounts.models import Owner, digest

GUEST_COOKIE = "passerby_guest"
YEAR = 365 * 24 * 3600


def owner_of(request: HttpRequest) -> Owner | None:
    """None for a visitor who has never uploaded anything."""
    return owner_for(request.user) if request.user.is_authenticated else _guest(request)


def owner_with_token(token: str) -> Owner | None:
    return Owner.objects.filter(token__digest=digest(token), user__is_active=True).select_related("user").first()


def staff_only(view: Callable[..., Any]) -> Callable[..., Any]:
    """Visitors are asked to log in, and other users get 404."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not request.user.is_staff:
            raise Http404
        return view(request, *args, **kwargs)

    return login_required(guarded)


def notices_context(request: HttpRequest) -> dict[str, Any]:
    """A context processor: the owner's notices, which are gone once a page has shown them."""

    def notices() -> list[str]:
        rows = list(owner.notices.all()) if (owner := owner_of(request)) else []
        for row in rows:
            row.delete()
        return [row.text for row in rows]

    return {"notices": notices}


def owner_for(user: User) -> Owner:
    return Owner.objects.select_related("user").get_or_create(user=user)[0]


def ensure_owner(request: HttpRequest, response: HttpResponse) -> Owner:
    """The request's owner. A visitor becomes a guest, and a guest's cookie gets another year."""
    if request.user.is_authenticated:
        return owner_for(request.user)
    secret = request.COOKIES[GUEST_COOKIE] if _guest(request) else secrets.token_urlsafe(32)
    response.set_cookie(GUEST_COOKIE, secret, YEAR, secure=bool(settings.PUBLIC_URL), httponly=True, samesite="Lax")
    return Owner.objects.get_or_create(guest_digest=digest(secret))[0]


@transaction.atomic
def adopt_guest(request: HttpRequest, user: User, **_: Any) -> None:
    """On log-in, move the guest's work to the account. The cookie is then worth nothing."""
    if guest := _guest(request):
        owner = owner_for(user)
        for app in holdings.REGISTERED:
            app.transfer(guest, owner)
        guest.notices.update(owner=owner)
        guest.delete()


def _guest(request: HttpRequest) -> Owner | None:
    """Looked up once, though a page's view and each of its context processors ask. A deleted one has no `pk`."""
    guest = vars(request).get("_guest")
    if not (guest and guest.pk):
        secret = request.COOKIES.get(GUEST_COOKIE)
        guest = vars(request)["_guest"] = Owner.objects.filter(guest_digest=digest(secret)).first() if secret else None
    return guest
