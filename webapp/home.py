"""The folder that holds all state."""

import hashlib
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

_LONGEST_SOCKET_FOLDER = 80


def socket_folder(home: Path) -> Path:
    """In the home, unless that path is too long for a Unix socket or would need quoting in a URL."""
    folder = home / "run"
    if len(str(folder)) <= _LONGEST_SOCKET_FOLDER and re.fullmatch(r"[\w/.-]+", str(folder), re.ASCII):
        return folder
    return Path(f"/tmp/passerby-{os.getuid()}-{hashlib.sha256(bytes(home)).hexdigest()[:16]}")


def secret_key(home: Path) -> str:
    """Made on first use, readable by its owner alone. Of two processes that race, both get the first's."""
    path = home / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
