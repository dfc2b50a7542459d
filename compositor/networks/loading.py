"""Lets threads share networks that are loaded on first use."""

import threading
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")

LOADING = threading.RLock()
"""Held while any network is loaded or converted. One lock serves them all, because transformers' lazy imports, its
`from_pretrained` and PyTorch's tracing each use state that belongs to the whole process."""


class loaded_once(cached_property[T]):
    """A `cached_property` that is computed under `LOADING`. Reading it afterwards takes no lock."""

    def __get__(self, instance: Any, owner: type[Any] | None = None) -> T:  # type: ignore[override]
        with LOADING:
            return super().__get__(instance, owner)
