"""All of an owner's data: to take away, or to delete."""

import json
from typing import IO, Any
from zipfile import ZipFile

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction

from webapp import locks
from webapp.accounts import holdings
from webapp.accounts.models import Owner, is_last_admin
from webapp.errors import RefusalError


def write(owner: Owner, file: IO[bytes]) -> None:
    tokens = list(owner.token_set.values("name", "created"))
    account: dict[str, Any] = {"name": str(owner), "created": owner.created, "tokens": tokens}
    if owner.user and owner.user.email:
        account["email"] = owner.user.email
    with ZipFile(file, "w") as files:
        for app in holdings.REGISTERED:
            account |= app.export(owner, files)
        write_json(files, "account.json", account)


def write_json(files: ZipFile, name: str, content: Any) -> None:
    files.writestr(name, json.dumps(content, cls=DjangoJSONEncoder, indent=1))


@transaction.atomic
def delete(owner: Owner) -> None:
    if owner.user and owner.user.is_superuser:
        locks.lock("admins")
        if is_last_admin(owner.user):
            raise RefusalError("You are the site's only admin. Make someone else one before you leave.", 409)
    for app in holdings.REGISTERED:
        app.delete(owner)
    (owner.user or owner).delete()
