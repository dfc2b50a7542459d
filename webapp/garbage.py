"""Tunes how a process frees memory: Python's garbage collector, and the C library's allocator."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_KEPT_BYTES = 2**27
_LARGEST_KEPT_ARRAY = 2**25
_YOUNG_OBJECTS = 20_000
"""More than a crowd's document holds, so that most are freed before any collection sees them."""


def keep_freed_memory() -> None:
    """Have glibc keep freed arrays' pages for the next. Drawing is a fifth slower if the kernel clears new ones."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT_ARRAY)


def collect_seldom() -> None:
    """Call it once everything is imported. By default, collections took a fifth of the time of a drag in a crowd."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
