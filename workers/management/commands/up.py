import socket
import subprocess
import time
from typing import Any

import httpx
from django.conf import settings
from django.core.management import CommandError, CommandParser

from compositor.networks.catalogue import DETR, DINO, RESNET, fetch
from workers.management.base import PasserbyCommand, whole_number
from workers.services import processes, site
from workers.services.shared import is_only_holder, lock_file, services
from workers.starter import load_starter_pool

_WARM_UP = 600


class Command(PasserbyCommand):
    help = "Run the site, with its database, queue and workers, until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000, help="Default 8000; 0 picks any.")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        with lock_file("up") as lock:
            if not is_only_holder(lock):
                raise CommandError(f"Passerby is already running from {settings.PASSERBY_HOME}.")
            site.stop()
            try:
                listener = socket.create_server(("127.0.0.1", port))
            except OSError as error:
                raise CommandError(f"Cannot listen on port {port}: {error.strerror}. Try --port.") from error
            self._say("Starting Postgres and Redis…")
            with listener, services():
                self._say("Checking the networks (360 MB to download, once)…")
                for backbone in (DINO, DETR, RESNET):
                    fetch(backbone)
                load_starter_pool()
                self._say("Starting the site, and warming up the workers…")
                try:
                    self._serve(site.start(listener), f"http://127.0.0.1:{listener.getsockname()[1]}")
                finally:
                    site.stop()

    def _serve(self, children: dict[str, subprocess.Popen[bytes]], url: str) -> None:
        def check_children() -> None:
            for name, child in children.items():
                if child.poll() is not None:
                    raise CommandError(f"The {name} stopped, with status {child.returncode}.")

        def healthy() -> bool:
            check_children()
            time.sleep(0.2)
            try:
                return client.get(f"{url}/healthz").is_success
            except httpx.TransportError:
                return False

        with httpx.Client(trust_env=False) as client:
            if not processes.wait_for(healthy, _WARM_UP):
                raise CommandError(f"The site did not become ready: {client.get(f'{url}/healthz').text}")
        behind = f"{settings.PUBLIC_URL}, through a proxy to " if settings.PUBLIC_URL else ""
        self.stdout.write(f"Passerby is ready at {behind}{url}")
        self.stdout.flush()
        try:
            while True:
                check_children()
                time.sleep(1)
        except SystemExit:
            return

    def _say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)
