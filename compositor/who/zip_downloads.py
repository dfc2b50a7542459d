"""Fetches single members of a large zip on a host, by range requests."""

import io
import threading
from pathlib import Path
from zipfile import ZipFile

import httpx

from compositor.core import zips
from compositor.who.downloads import BadAnswerError, Downloads

_READ_AHEAD = 256 * 1024
"""Bytes. Most photos then take one request."""


class ZipDownloads(Downloads):
    """`base_url` is the zip's address, and paths are its members' names."""

    parallel = 2
    """Few, since each thread reads the zip's directory for itself."""

    def __init__(self, local: Path | None, folder: Path, base_url: str, title: str) -> None:
        super().__init__(local, folder, base_url, title)
        self._own = threading.local()

    def _get(self, client: httpx.Client, path: str) -> bytes:
        try:
            # A ZipFile reads one member at a time, so each thread has its own.
            if not hasattr(self._own, "zipped"):
                self._own.zipped = ZipFile(io.BufferedReader(_RemoteFile(client, self.base_url), _READ_AHEAD))
            return zips.read(self._own.zipped, self._own.zipped.getinfo(path))
        except KeyError as error:
            raise BadAnswerError(f"it does not hold {path}") from error
        except zips.DAMAGE as error:
            vars(self._own).clear()
            raise BadAnswerError(str(error)) from error


class _RemoteFile(io.RawIOBase):
    """A file on a host. Each read is one range request."""

    def __init__(self, client: httpx.Client, url: str) -> None:
        self.client = client
        self.url = url
        self.position = 0
        self.size = int(client.head(url).raise_for_status().headers.get("Content-Length", 0))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self.position, io.SEEK_END: self.size}[whence]
        self.position = max(origin + offset, 0)
        return self.position

    def readall(self) -> bytes:
        return self.read(max(self.size - self.position, 0)) or b""

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        end = min(self.position + len(buffer), self.size)
        if end <= self.position:
            return 0
        with self.client.stream("GET", self.url, headers={"Range": f"bytes={self.position}-{end - 1}"}) as response:
            if response.raise_for_status().status_code != httpx.codes.PARTIAL_CONTENT:
                raise BadAnswerError("it does not serve ranges")
            content = response.read()
        buffer[: len(content)] = content
        self.position += len(content)
        return len(content)
