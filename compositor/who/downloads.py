"""Fetches COCO photos: from a local COCO folder, from earlier downloads, or from COCO's host."""

import hashlib
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import httpx
from tqdm import tqdm

from compositor.core.files import write_whole

PARALLEL = 8
TRIES = 3


class Downloads:
    def __init__(self, local: Path | None, folder: Path, base_url: str) -> None:
        self.folders = [*(sorted(f for f in local.iterdir() if f.is_dir()) if local else []), folder]
        self.folder = folder
        self.base_url = base_url.rstrip("/")
        self.problems: dict[str, str] = {}
        """Why each photo that could not be had was missed."""
        self._given_up = threading.Event()

    def fetch(self, checksums: Mapping[str, str | None]) -> dict[str, Path]:
        """For paths on COCO's host and their SHA-256 if known, the files that could be had. Finished ones are kept."""
        found = {path: file for path, checksum in checksums.items() if (file := self._on_disk(path, checksum))}
        if missing := [path for path in checksums if path not in found]:
            with httpx.Client(timeout=httpx.Timeout(30, connect=5), follow_redirects=True) as client:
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
            if self._given_up.is_set():
                return None
            try:
                content = client.get(f"{self.base_url}/{path}").raise_for_status().content
            except httpx.HTTPStatusError as error:
                self.problems[path] = f"{self.base_url} answered {error.response.status_code}"
                continue
            except httpx.HTTPError as error:
                self.problems[path] = f"{self.base_url}: {error}"
                unreachable += isinstance(error, httpx.ConnectError | httpx.TimeoutException | httpx.ProxyError)
                continue
            if _matches(content, checksum):
                file = self.folder / PurePosixPath(path).name
                write_whole(file, content)
                self.problems.pop(path, None)
                return file
            self.problems[path] = "the checksum does not match"
        if unreachable == TRIES:
            self._given_up.set()
        return None


def _matches(content: bytes, checksum: str | None) -> bool:
    return checksum is None or hashlib.sha256(content).hexdigest() == checksum
