"""The `passerby` command."""

import gc
import os
import signal
import sys
from contextlib import ExitStack

import django
from django.core.management import CommandError, execute_from_command_line

from webapp.garbage import keep_freed_memory

_DJANGO_COMMANDS_WITH_DATABASE = {
    "changepassword",
    "clearsessions",
    "createsuperuser",
    "dumpdata",
    "flush",
    "loaddata",
    "makemigrations",
    "migrate",
    "shell",
    "showmigrations",
}
_HELP = """\
Passerby adds real people to a photo.

usage: passerby COMMAND [options]

  up               Run the site, with everything that it needs
  compose          Add people to photos
  dataset          Make training data for a person detector
  analyze          Show where people can stand in photos, and how tall they would be
  cutout           Cut the people out of photos
  erase            Fill a masked part of a photo
  match            Match two pictures, pixel by pixel
  pool             Import, grow and export the pool of people
  study            Build and run real-or-fake studies
  backup, restore  Save the whole site to a file, or fill an empty home from one
  token            Print an API token
  createsuperuser  Make an admin account
  benchmark        Measure speed
  evaluate         Measure every method on COCO's val split
  review           Deal and score a blind review of realism
  train            Retrain our networks, or rebuild the starter pool

`passerby COMMAND --help` explains each; `passerby help` lists Django's own commands too."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"]):
        print(_HELP)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    for name in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if name != signal.SIGHUP or signal.getsignal(name) != signal.SIG_IGN:
            signal.signal(name, _exit_on_signal)
    try:
        _start_django()
        with ExitStack() as stack:
            if arguments[0] in _DJANGO_COMMANDS_WITH_DATABASE and not {"-h", "--help"} & set(arguments):
                from workers.services.shared import services

                stack.enter_context(services(migrate="migrat" not in arguments[0]))
            execute_from_command_line(["passerby", *arguments])
    except Exception as error:
        # The shell runs the user's own code, whose traceback they need.
        if "--traceback" in arguments or (arguments[0] == "shell" and not isinstance(error, CommandError)):
            raise
        from webapp.commands.errors import explain

        sys.exit(f"passerby: {explain(error)}")


def _start_django() -> None:
    """Imports leave almost no garbage, so the collector is spared looking through them, now and on exit."""
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()
    keep_freed_memory()


def _exit_on_signal(number: int, _: object) -> None:
    """Raise SystemExit, so that the services are stopped. Further signals are ignored while that happens."""
    for name in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(name, lambda *_: None)
    raise SystemExit(128 + number)
