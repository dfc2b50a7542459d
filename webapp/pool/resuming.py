"""Downloads one large file, going on from where an earlier try broke off."""

from collections.abc import Callable
from pathlib import Path

import httpx
from tqdm import tqdm

from compositor.core.coco import CocoError

# Both by eye.
_TIMEOUT = 30
"""Seconds of silence after which a request fails."""
_TRIES = 3
"""Requests in a row that may get no further than an earlier one did."""


def download(url: str, file: Path, on_progress: Callable[[], None] = lambda: None) -> None:
    """Create `file`, or raise CocoError. What has arrived is kept beside it, also if `on_progress` raises."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_name(f"{file.name}.part")
    version = file.with_name(f"{file.name}.version")
    part.touch()
    version.touch()
    furthest = part.stat().st_size
    failures = 0
    while True:
        try:
            _fetch_rest(url, part, version, on_progress)
            break
        except httpx.HTTPError as error:
            failures = 0 if part.stat().st_size > furthest else failures + 1
            furthest = max(furthest, part.stat().st_size)
            if failures == _TRIES:
                cause = (
                    f"it answered {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
                )
                raise CocoError(f"Cannot fetch {url}: {cause}. What has arrived is kept for the next try.") from error
    part.replace(file)
    version.unlink()


def _fetch_rest(url: str, part: Path, version: Path, on_progress: Callable[[], None]) -> None:
    """One request. With If-Range, a host whose file has changed sends it whole, so two versions are never joined."""
    start = part.stat().st_size
    headers = {"Accept-Encoding": "identity"}
    if start and version.read_text():
        headers |= {"Range": f"bytes={start}-", "If-Range": version.read_text()}
    with httpx.stream("GET", url, headers=headers, timeout=_TIMEOUT, follow_redirects=True) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            version.write_text("")
        response.raise_for_status()
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            start = 0
            part.write_bytes(b"")
            version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
        total = start + int(response.headers.get("Content-Length", 0))
        bar = tqdm(desc="Downloading COCO's annotations", initial=start, total=total, unit="B", unit_scale=True)
        with bar, part.open("ab") as out:
            for chunk in response.iter_bytes():
                out.write(chunk)
                if bar.update(len(chunk)):
                    on_progress()
