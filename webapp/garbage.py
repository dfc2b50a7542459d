"""Tunes Python's garbage collector for the processes that answer edits."""

import gc

_YOUNG_OBJECTS = 20_000
"""More than a crowd's document holds, so that most are freed before any collection sees them."""


def collect_seldom() -> None:
    """Call it once everything is imported. By default, collections took a fifth of the time of a drag in a crowd."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
