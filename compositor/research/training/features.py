"""DINOv2's features of photos and of crops, cached in a folder."""

import io
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from compositor.core.coco import CocoPhoto
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box
from compositor.networks.dino import Dino


class Features:
    """DINOv2's patches of pictures, each computed once and kept as a file in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def dino(self) -> Dino:
        return Dino()

    def of(self, photo: CocoPhoto, crop: Box | None = None) -> Array:
        """(rows, columns, 384) float16 patches of the photo or of a crop, mapped from disk."""
        crop = crop or Box(0, 0, *photo.size)
        name = "-".join(str(round(number)) for number in (photo.id, *crop))
        return self.named(name, lambda: crop.crop(photo.pixels()))

    def named(self, name: str, pixels: Callable[[], Array]) -> Array:
        """As `of`, for any (H, W, 3) uint8 picture. `pixels` is called only if the cache lacks `name`."""
        path = self.folder / f"{name}.npy"
        if not path.exists():
            content = io.BytesIO()
            np.save(content, self.dino(pixels()).astype(np.float16))
            write_whole(path, content.getvalue())
        return np.load(path, mmap_mode="r")
