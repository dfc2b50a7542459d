"""Runs commands and the library inside a test, with its database transaction and with networks that are loaded."""

from concurrent.futures import Executor
from contextlib import nullcontext

import pytest
from django.core.management import call_command

from webapp.commands.base import PasserbyCommand


class _OnThisThread(Executor):
    def __init__(self, threads):
        pass

    def map(self, function, *arguments):
        return map(function, *arguments)


@pytest.fixture
def command(db, remembering_networks, monkeypatch):
    monkeypatch.setattr(PasserbyCommand.runtime, "services", nullcontext)
    monkeypatch.setattr("webapp.commands.batch.ThreadPoolExecutor", _OnThisThread)
    monkeypatch.setattr("webapp.compositions.management.commands.compose.Networks", lambda: remembering_networks)
    monkeypatch.setattr("workers.management.commands.analyze.Networks", lambda: remembering_networks)
    return lambda *arguments: call_command(*map(str, arguments))


@pytest.fixture
def library(manifest, remembering_networks, monkeypatch):
    """The `passerby` package."""
    import passerby

    monkeypatch.setattr("passerby.functions._NETWORKS", remembering_networks)
    return passerby
