"""Installs Postgres, pgvector and Redis from conda-forge into the home."""

import asyncio
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

PACKAGES = ["postgresql 18.*", "pgvector 0.8.*", "redis-server >=7"]
"""A new major version of Postgres cannot open the old one's data, so changing it needs a migration."""


def program(name: str) -> Path:
    """The path of one of the servers' programs, installed on first use."""
    prefix = (settings.PASSERBY_HOME / "services").resolve()
    receipt = prefix / "installed.txt"
    wanted = "\n".join([str(prefix), *PACKAGES])
    if not receipt.exists() or receipt.read_text() != wanted:
        print("Installing Postgres, pgvector and Redis (200 MB, once)…", file=sys.stderr)
        try:
            asyncio.run(_install(prefix))
        except Exception as error:  # py-rattler's errors share no narrower base class.
            raise CommandError(
                f"Cannot install Postgres and Redis from conda-forge: {error}\n"
                "Check the network, or set DATABASE_URL and REDIS_URL to use servers of your own."
            ) from error
        receipt.write_text(wanted)
    return prefix / "bin" / name


async def _install(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stderr.isatty())
