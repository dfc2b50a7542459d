from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from webapp.commands.base import PasserbyCommand
from workers.backups import restore
from workers.services.shared import services


class Command(PasserbyCommand):
    help = "Fill an empty home from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with services(migrate=False):
            restore(file)
        self.stdout.write(f"Restored into {settings.PASSERBY_HOME}. Start it with `passerby up`.")
