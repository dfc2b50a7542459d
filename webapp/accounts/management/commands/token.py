from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser

from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for
from webapp.commands.base import PasserbyCommand


class Command(PasserbyCommand):
    help = "Print a new API token for a user, who is created if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="USER")

    def handle(self, *args: Any, user: str, **options: Any) -> None:
        name = User.normalize_username(user)
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        with self.runtime.services():
            account = User.objects.filter(username=name).first() or User.objects.create_user(name)
            self.stdout.write(Token.issue(owner_for(account), "Command line"))
