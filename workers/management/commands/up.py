import time
from contextlib import nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.networks.bundle import prepare
from compositor.networks.catalogue import DOWNLOAD_MEGABYTES
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.jobs.models import Job
from webapp.locks import lock_file
from webapp.pool.starter import FIRST, arriving, load_starter_pool
from webapp.pool.tasks.embedding import queue_outdated
from workers.services import site
from workers.services.shared import is_only_holder, revive, services


class Command(PasserbyCommand):
    help = "Run the site, with its database, queue and workers, until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000, help="Default 8000; 0 picks any.")
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
        parser.add_argument("--only", nargs="+", choices=site.PARTS, default=site.PARTS, help="Run just these parts.")

    def handle(self, *args: Any, port: int, host: str, only: list[str], **options: Any) -> None:
        with lock_file("up") as lock:
            if not is_only_holder(lock):
                raise CommandError(f"Passerby is already running from {settings.PASSERBY_HOME}.")
            self._say("Starting Postgres and Redis…")
            with site.listen(port, host) if site.WEB in only else nullcontext() as listener, services():
                if Job.Queue.NETWORK in only:
                    self._say(f"Checking the networks ({DOWNLOAD_MEGABYTES} MB to download, once)…")
                    prepare()
                if listener:
                    load_starter_pool(FIRST)
                self._say("Starting the site, and warming up the workers…")
                with (
                    site.running(listener, only) as served,
                    arriving(then=queue_outdated) if listener else nullcontext(),
                    suppress(SystemExit),
                ):
                    behind = f"{settings.PUBLIC_URL}, through a proxy to " if settings.PUBLIC_URL else ""
                    self.stdout.write(
                        f"Passerby is ready at {behind}{served.url}" if listener else "The workers are ready."
                    )
                    self.stdout.flush()
                    while True:
                        time.sleep(1)
                        served.revive()
                        revive()

    def _say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)
