"""Settings that cannot work, with a hint for each."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import Error, register


@register("passerby")
def environment(**_: Any) -> list[Error]:
    errors = []
    public = urlsplit(settings.PUBLIC_URL)
    if settings.PUBLIC_URL and (public.scheme != "https" or not public.hostname or public.path):
        hint = "Give a host and no path, such as https://passerby.example.org, or unset it."
        errors.append(Error("PASSERBY_PUBLIC_URL is not an HTTPS address.", hint, id="passerby.E001"))
    if settings.COCO_DIR and not settings.COCO_DIR.is_dir():
        hint = "Name the folder that holds train2017/ and val2017/, or unset it to download the photos."
        errors.append(Error(f"PASSERBY_COCO_DIR, {settings.COCO_DIR}, is not a folder.", hint, id="passerby.E002"))
    if "postgresql" not in str(settings.DATABASES["default"]["ENGINE"]):
        hint = "Use a postgres:// URL of a server that has pgvector, or unset it."
        errors.append(Error("DATABASE_URL does not name a Postgres server.", hint, id="passerby.E003"))
    for name in (name for name, limit in settings.LIMITS.items() if limit < 1):
        errors.append(Error(f"PASSERBY_MAX_{name} is not a whole number above 0.", id="passerby.E004"))
    smtp = urlsplit(settings.SMTP_URL)
    if settings.SMTP_URL and (smtp.scheme not in {"smtp", "smtp+tls", "smtps"} or not smtp.hostname):
        hint = "Give smtps://USER:PASSWORD@HOST, or smtp+tls:// or smtp:// likewise, or unset it."
        errors.append(Error("PASSERBY_SMTP_URL does not name a mail server.", hint, id="passerby.E005"))
    return errors
