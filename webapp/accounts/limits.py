"""Limits against abuse. Guests are counted by a keyed hash of their address, which is forgotten as it expires."""

import ipaddress
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.accounts import holdings
from webapp.accounts.models import Owner, Tally
from webapp.errors import RefusalError

MAX_BATCH_BYTES = 1_000_000_000
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
_LOG_IN_WINDOW = timedelta(minutes=15)
LOG_INS_PER_NAME = 10
"""Failed log-ins under one name, from one address, in that window."""
LOG_INS = 100
"""Failed log-ins under any names, likewise."""
SIGN_UPS = 30
"""New accounts from one address in a day."""
RESET_MAILS = 10
"""Requests for a password link from one address in an hour."""


def client_of(request: HttpRequest) -> str:
    """A hash of the caller's address, or IPv6 network, that changes at midnight. A proxy gives the address last."""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip() if settings.PUBLIC_URL else ""
    address = forwarded or request.META.get("REMOTE_ADDR", "")
    try:
        parsed = ipaddress.IPv6Address(address)
        address = str(parsed.ipv4_mapped or ipaddress.IPv6Network((parsed, 64), strict=False))
    except ValueError:
        pass
    return _hashed(f"{timezone.now().date()} {address}")


def admit(request: HttpRequest, owner: Owner | None, files: int = 1, size: int = 0) -> str:
    """Count an upload of `size` bytes, or refuse it. Returns the `Job.client` for its jobs: empty for a user."""
    if owner and owner.is_staff:
        return ""
    client = "" if owner and owner.user_id else client_of(request)
    if sum(app.waiting_jobs(owner, client) for app in holdings.REGISTERED) >= settings.LIMITS["QUEUED"]:
        raise RefusalError(f"You have {settings.LIMITS['QUEUED']} photos waiting. Let some finish first.", 429)
    check_storage(owner, size)
    who = client or f"owner {owner and owner.pk}"
    hourly = settings.LIMITS["UPLOADS"]
    _spend(f"uploads {who}", files, hourly, HOUR, f"At most {hourly:,} photos can be uploaded in an hour.")
    if client:
        _spend(f"bytes {client}", size, quota(), DAY, "Guests at your address have uploaded a day's share. Sign up.")
    return client


def storage_of(owner: Owner) -> int:
    return sum(app.stored_bytes(owner) for app in holdings.REGISTERED)


def check_storage(owner: Owner | None, more: int = 0) -> None:
    if not (owner and owner.is_staff) and (storage_of(owner) if owner else 0) + more > quota():
        raise RefusalError(f"Your {filesizeformat(quota())} of storage are full. Delete some pictures or people.", 413)


def count_log_in(request: HttpRequest, name: str, attempts: int = 1) -> None:
    """Counted before the password is checked, so that guesses sent together count too. A success is given back."""
    client = client_of(request)
    message = "There were too many failed log-ins. Try again in 15 minutes."
    _spend(f"log-in {client}", attempts, LOG_INS, _LOG_IN_WINDOW, message)
    _spend(f"log-in {_hashed(client + name.casefold())}", attempts, LOG_INS_PER_NAME, _LOG_IN_WINDOW, message)


def count_sign_up(request: HttpRequest) -> None:
    _spend(f"sign-up {client_of(request)}", 1, SIGN_UPS, DAY, "Too many accounts were made from your address today.")


def count_reset_mail(request: HttpRequest) -> None:
    _spend(f"reset {client_of(request)}", 1, RESET_MAILS, HOUR, "Too many links were asked for. Try again in an hour.")


def forget_expired() -> None:
    Tally.objects.filter(expires__lt=timezone.now()).delete()


def quota() -> int:
    return settings.LIMITS["STORAGE_MB"] * 2**20


def _hashed(text: str) -> str:
    return salted_hmac("passerby.limits", text, algorithm="sha256").hexdigest()[:32]


def _spend(key: str, amount: int, limit: int, window: timedelta, message: str) -> None:
    """Add `amount` to the tally `key`. If that would pass `limit`, add nothing and refuse with `message`."""
    forget_expired()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO {Tally._meta.db_table} AS t (key, count, expires) SELECT %s, %s, %s WHERE %s
            ON CONFLICT (key) DO UPDATE SET count = t.count + excluded.count WHERE t.count + excluded.count <= %s""",
            [key, amount, timezone.now() + window, amount <= limit, limit],
        )
        if not cursor.rowcount:
            raise RefusalError(message, 429)
