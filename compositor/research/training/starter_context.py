"""What the starter pool holds of a person's place in their photo: embeddings, and the paper's KNN matte."""

import hashlib
import io
from pathlib import Path

import numpy as np

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box, resize, shrink, size_of
from compositor.core.photo import Photo
from compositor.networks.bundle import Networks
from compositor.people.matting import knn_matte
from compositor.research.training.pypatchmatch import pypatchmatch, with_fringe
from compositor.who.descriptors import DESCRIPTORS

_ERASED_SIDE = 160
"""A person's surroundings are filled at no more than this many pixels, about what ResNet's 224 see of them."""
_KNN_SIDE = 400
"""A taller person's KNN matte is solved at this size, which is that of the paper's people, and enlarged."""
_KNN_STEP = 17
"""Its alphas are multiples of this, since its noise does not compress."""


class Contexts:
    """Keeps each result in a folder."""

    def __init__(self, folder: Path, networks: Networks) -> None:
        self.folder = folder
        self.networks = networks

    def of(self, pixels: Array, alpha: Array, box: Box) -> dict[str, Array]:
        """Each descriptor's vector by name, and as `knn` a matte that spans `box`. `alpha` spans the photo."""
        path = self.folder / f"{hashlib.sha256(alpha.tobytes()).hexdigest()[:16]}.npz"
        if not path.exists():
            content = io.BytesIO()
            np.savez(content, allow_pickle=False, knn=knn(pixels, alpha, box), **self.embeddings(pixels, alpha, box))
            write_whole(path, content.getvalue())
        return dict(np.load(path))

    def embeddings(self, pixels: Array, alpha: Array, box: Box) -> dict[str, Array]:
        whole = Scene.of(Photo(pixels), self.networks)
        erased = Scene.of(Photo(_erased(pixels, alpha, box)), self.networks)
        in_view = whole.to_photo.inverse.box(box)
        return {one.name: one.describe(erased if one.from_erased else whole, in_view) for one in DESCRIPTORS}


def _erased(pixels: Array, alpha: Array, box: Box) -> Array:
    window = box.padded(max(box.width / 2, 32), 32).snapped(size_of(pixels))
    hole = window.crop(with_fringe(alpha > 127))
    small = shrink(window.crop(pixels), _ERASED_SIDE)
    filled = pypatchmatch(small, resize(hole.astype(np.float32), size_of(small)) > 0)
    erased = pixels.copy()
    window.crop(erased)[hole] = resize(filled, size_of(hole))[hole]
    return erased


def knn(pixels: Array, alpha: Array, box: Box) -> Array:
    margin = 6 * max(box.height / _KNN_SIDE, 1)
    window = box.padded(margin, margin).snapped(size_of(pixels))
    small = shrink(window.crop(pixels), _KNN_SIDE)
    solved = knn_matte(small, resize(window.crop(alpha), size_of(small)) > 127)
    matte = np.zeros_like(alpha)
    window.crop(matte)[:] = np.rint(resize(solved, size_of(window.crop(alpha))) / _KNN_STEP) * _KNN_STEP
    return box.crop(matte)
