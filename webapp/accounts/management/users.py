"""Finds the user that a command's argument names."""

from django.contrib.auth.models import User
from django.core.management import CommandError

from webapp.accounts.models import Owner
from webapp.accounts.ownership import owner_for


def owner_named(name: str | None) -> Owner | None:
    if name is None:
        return None
    if not (user := User.objects.filter(username=name).first()):
        raise CommandError(f"There is no user {name}.")
    return owner_for(user)
