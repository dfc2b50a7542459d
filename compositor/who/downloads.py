"""Fetches COCO photos: from a local COCO folder, from earlier downloads, or from COCO's host."""

import hashlib
import threading
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import httpx
from tqdm import tqdm

from compositor.core.files import write_whole

# All by eye.
PARALLEL = 8
TRIES = 3
TIMEOUT = 10
"""Seconds of silence after which a request fails."""
MAX_WASTED = 40
"""Seconds, summed over the parallel requests, that one `fetch` may wait for failures before it gives up."""
_FORGIVEN = 1
"""Seconds taken off that sum by each success, so that a few faults in a long download do not end it."""


class Downloads:
    """Once it has given up on the host, it finds only what is on disk."""

    def __init__(self, local: Path | None, folder: Path, base_url: str) -> None:
        """`local` is a COCO folder, `folder` is where downloads are kept, and `base_url` is the host or a mirror."""
        splits = sorted(split for split in local.iterdir() if split.is_dir()) if local else []
        self.folders = [*splits, folder]
        self.folder = folder
        self.base_url = base_url.rstrip("/")
        self.problems: dict[str, str] = {}
        """For each path that could not be fetched, the reason."""
        self._given_up_because = ""
        self._wasted = 0.0
        self._lock = threading.Lock()

    def fetch(self, checksums: Mapping[str, str | None]) -> dict[str, Path]:
        """Takes paths on the host, each with its SHA-256 if known. Returns the local file of each that was found."""
        found = {path: file for path, checksum in checksums.items() if (file := self._on_disk(path, checksum))}
        if missing := [path for path in checksums if path not in found]:
            self._wasted = 0
            with httpx.Client(timeout=httpx.Timeout(TIMEOUT, connect=TIMEOUT / 2), follow_redirects=True) as client:
                pool = ThreadPoolExecutor(PARALLEL)
                try:
                    files: Iterable[Path | None] = pool.map(lambda p: self._download(client, p, checksums[p]), missing)
                    files = tqdm(files, "Downloading from COCO", len(missing))
                    found |= {path: file for path, file in zip(missing, files, strict=True) if file}
                finally:
                    pool.shutdown(cancel_futures=True)
        return found

    def _on_disk(self, path: str, checksum: str | None) -> Path | None:
        files = (folder / PurePosixPath(path).name for folder in self.folders)
        return next((file for file in files if file.is_file() and _matches(file.read_bytes(), checksum)), None)

    def _download(self, client: httpx.Client, path: str, checksum: str | None) -> Path | None:
        unreachable = 0
        for _ in range(TRIES):
            if self._given_up_because:
                self.problems.setdefault(path, self._given_up_because)
                return None
            started = time.monotonic()
            try:
                # Streamed, so that the body of an error is never waited for.
                with client.stream("GET", f"{self.base_url}/{path}") as response:
                    content = response.raise_for_status().read()
            except httpx.HTTPError as error:
                self._failed(path, self._reason(error), time.monotonic() - started)
                if isinstance(error, httpx.ConnectError | httpx.ProxyError):
                    unreachable += 1
                continue
            if _matches(content, checksum):
                file = self.folder / PurePosixPath(path).name
                write_whole(file, content)
                self.problems.pop(path, None)
                with self._lock:
                    self._wasted = max(self._wasted - _FORGIVEN, 0)
                return file
            self._failed(path, "the checksum does not match", time.monotonic() - started)
        if unreachable == TRIES:
            self._given_up_because = self.problems[path]
        return None

    def _failed(self, path: str, reason: str, seconds: float) -> None:
        self.problems[path] = reason
        with self._lock:
            # A long transfer that breaks off counts as one timeout, so that it is tried again.
            self._wasted += min(seconds, TIMEOUT)
            if self._wasted >= MAX_WASTED:
                self._given_up_because = reason

    def _reason(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.HTTPStatusError):
            return f"{self.base_url} answered {error.response.status_code}"
        if isinstance(error, httpx.TimeoutException):
            return f"{self.base_url} did not answer in time"
        return f"{self.base_url}: {error}"


def _matches(content: bytes, checksum: str | None) -> bool:
    return checksum is None or hashlib.sha256(content).hexdigest() == checksum
