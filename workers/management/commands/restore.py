from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from webapp.commands.base import PasserbyCommand
from workers.backups import restore
from workers.services.shared import services


class Command(PasserbyCommand):
    help = "Fill an empty home from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        with services(migrate=False):
            restore(file)
        self.stdout.write(f"Restored into {settings.PASSERBY_HOME}. Start it with `passerby up`.")
