"""Puts the id of the job at hand into every line that is logged during it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_label = ContextVar("label", default="")


@contextmanager
def about_job(id: int) -> Iterator[None]:
    token = _label.set(f"job={id} ")
    try:
        yield
    finally:
        _label.reset(token)


class Lines(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.job = _label.get()
        # A 503 is /healthz saying "not yet", which is an answer and not a fault.
        return getattr(record, "status_code", 0) != 503
