import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.networks.catalogue import DETR, DINO, RESNET, fetch
from workers.management.base import PasserbyCommand, whole_number
from workers.services import site
from workers.services.shared import is_only_holder, lock_file, services
from workers.starter import load_starter_pool


class Command(PasserbyCommand):
    help = "Run the site, with its database, queue and workers, until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000, help="Default 8000; 0 picks any.")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        with lock_file("up") as lock:
            if not is_only_holder(lock):
                raise CommandError(f"Passerby is already running from {settings.PASSERBY_HOME}.")
            self._say("Starting Postgres and Redis…")
            with site.listen(port) as listener, services():
                self._say("Checking the networks (360 MB to download, once)…")
                for backbone in (DINO, DETR, RESNET):
                    fetch(backbone)
                load_starter_pool()
                self._say("Starting the site, and warming up the workers…")
                with site.running(listener) as served, suppress(SystemExit):
                    behind = f"{settings.PUBLIC_URL}, through a proxy to " if settings.PUBLIC_URL else ""
                    self.stdout.write(f"Passerby is ready at {behind}{served.url}")
                    self.stdout.flush()
                    while True:
                        served.check()
                        time.sleep(1)

    def _say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)
