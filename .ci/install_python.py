"""Installs a version of Python from conda-forge: `install_python.py VERSION FOLDER`."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def install_python(version: str, folder: str) -> None:
    packages = [f"python {version}.* *_cp{version.replace('.', '')}", "pip"]
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_python(*sys.argv[1:]))
