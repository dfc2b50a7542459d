"""Fetches a collection's photos: from a local folder, from earlier downloads, or from its host."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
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
Check = Callable[[bytes], bool]
"""Whether a file's content is what was expected."""


class BadAnswerError(Exception):
    """The host answered, but not with the file."""


class Downloads:
    """Once it has given up on the host, it finds only what is on disk."""

    parallel = PARALLEL

    def __init__(self, local: Path | None, folder: Path, base_url: str, title: str = "COCO") -> None:
        """`local` holds folders of photos, `folder` is where downloads are kept, and `base_url` is the host."""
        self.local = local
        self.title = title
        splits = sorted(split for split in local.iterdir() if split.is_dir()) if local else []
        self.folders = [*splits, folder]
        self.folder = folder
        self.base_url = base_url.rstrip("/")
        self.problems: dict[str, str] = {}
        """For each path that could not be fetched, the reason."""
        self._given_up_because = ""
        self._wasted = 0.0
        self._lock = threading.Lock()

    def fetch(self, checks: Mapping[str, Check | None], stop: threading.Event | None = None) -> dict[str, Path]:
        """Takes paths on the host, each with a check if there is one. Returns the local file of each that was found.

        Once `stop` is set, it ends with the next download that does.
        """
        found = {path: file for path, check in checks.items() if (file := self._on_disk(path, check))}
        if missing := [path for path in checks if path not in found]:
            self._wasted = 0
            with httpx.Client(timeout=httpx.Timeout(TIMEOUT, connect=TIMEOUT / 2), follow_redirects=True) as client:
                pool = ThreadPoolExecutor(self.parallel)
                try:
                    files: Iterable[Path | None] = pool.map(lambda p: self._download(client, p, checks[p]), missing)
                    files = tqdm(files, f"Downloading from {self.title}", len(missing), leave=False)
                    for path, file in zip(missing, files, strict=True):
                        if file:
                            found[path] = file
                        if stop and stop.is_set():
                            break
                finally:
                    pool.shutdown(cancel_futures=True)
        return found

    def _on_disk(self, path: str, check: Check | None) -> Path | None:
        files = (folder / PurePosixPath(path).name for folder in self.folders)
        return next((file for file in files if file.is_file() and _matches(file.read_bytes(), check)), None)

    def _download(self, client: httpx.Client, path: str, check: Check | None) -> Path | None:
        unreachable = 0
        for _ in range(TRIES):
            if self._given_up_because:
                self.problems.setdefault(path, self._given_up_because)
                return None
            started = time.monotonic()
            try:
                content = self._get(client, path)
            except (httpx.HTTPError, BadAnswerError) as error:
                self._failed(path, self._reason(error), time.monotonic() - started)
                if isinstance(error, httpx.ConnectError | httpx.ProxyError):
                    unreachable += 1
                continue
            if _matches(content, check):
                file = self.folder / PurePosixPath(path).name
                write_whole(file, content)
                self.problems.pop(path, None)
                with self._lock:
                    self._wasted = max(self._wasted - _FORGIVEN, 0)
                return file
            self._failed(path, "the file is not the expected photo", time.monotonic() - started)
        if unreachable == TRIES:
            self._given_up_because = self.problems[path]
        return None

    def _get(self, client: httpx.Client, path: str) -> bytes:
        # Streamed, so that the body of an error is never waited for.
        with client.stream("GET", f"{self.base_url}/{path}") as response:
            return response.raise_for_status().read()

    def _failed(self, path: str, reason: str, seconds: float) -> None:
        self.problems[path] = reason
        with self._lock:
            # A long transfer that breaks off counts as one timeout, so that it is tried again.
            self._wasted += min(seconds, TIMEOUT)
            if self._wasted >= MAX_WASTED:
                self._given_up_because = reason

    def _reason(self, error: Exception) -> str:
        if isinstance(error, httpx.HTTPStatusError):
            return f"{self.base_url} answered {error.response.status_code}"
        if isinstance(error, httpx.TimeoutException):
            return f"{self.base_url} did not answer in time"
        return f"{self.base_url}: {error}"


def _matches(content: bytes, check: Check | None) -> bool:
    return check is None or check(content)
