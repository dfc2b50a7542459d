"""The options that say who is cast."""

import argparse
import json
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor.who.wanted import FILTERS, checked_cast_list, parsed_cast


class _AddTerm(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, term: Any, option: str | None = None) -> None:
        earlier = [f"{tag}={','.join(values)}" for tag, values in namespace.cast.items()]
        try:
            namespace.cast = parsed_cast([*earlier, term])
        except ValueError as error:
            raise argparse.ArgumentError(self, str(error)) from error


def add_cast_argument(parser: CommandParser) -> None:
    """The option `cast` is then a `Brief.cast`."""
    known = "; ".join(f"{tag}: {', '.join(values)}" for tag, values in FILTERS.items())
    parser.add_argument(
        "--cast",
        action=_AddTerm,
        default={},
        metavar="KEY=VALUE",
        help=f"Cast only people with this tag. Repeat it for more tags, or more values of one. {known}.",
    )


def read_cast_lists(paths: list[Path]) -> tuple[str, ...]:
    """A `Brief.cast_list`, from files that are each an earlier STEM.json, or text with a segment's key on each line."""
    keys: tuple[str, ...] = ()
    for path in paths:
        try:
            text = path.read_text(encoding="utf-8-sig")
            listed = _listed_in_summary(text) if path.suffix.lower() == ".json" else text.split()
            keys = checked_cast_list([*keys, *listed])
        except ValueError as error:
            raise CommandError(f"{path} is no cast list. {error}") from error
    return keys


def _listed_in_summary(text: str) -> list[str]:
    match json.loads(text):
        case {"cast_list": list(keys)}:
            return [str(key) for key in keys]
    raise ValueError("It has no `cast_list`, as a STEM.json from `compose` does.")
