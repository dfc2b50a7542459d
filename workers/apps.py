"""Gives the commands of the site's apps their services and a job runner."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from django.apps import AppConfig


class LocalRuntime:
    """Imports on use, since every process loads this module and most need neither."""

    def services(self) -> AbstractContextManager[None]:
        from workers.services.shared import services

        return services()

    def site_url(self) -> str:
        from workers.services.site import running_url

        return running_url()

    def work_off(self, lane: str, title: str, progress: Callable[[], tuple[int, int]]) -> None:
        from workers.inline import work_off

        work_off(lane, title, progress)


class WorkersConfig(AppConfig):
    name = "workers"

    def ready(self) -> None:
        from webapp.commands.base import PasserbyCommand

        PasserbyCommand.runtime = LocalRuntime()
