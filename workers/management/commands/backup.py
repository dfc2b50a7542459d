import os
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from compositor.core.files import whole_file
from webapp.commands.base import PasserbyCommand
from webapp.commands.outputs import check_file
from workers.backups import back_up
from workers.services.shared import services


class Command(PasserbyCommand):
    help = "Write the database, every stored file and the secret key to one file. The site may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def check_outputs(self, options: dict[str, Any]) -> None:
        check_file(options["file"])

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with services(), whole_file(file) as out:
            os.fchmod(out.fileno(), 0o600)
            back_up(out)
        self.stdout.write(f"Wrote {file}. It holds every user's photos: keep it private.")
