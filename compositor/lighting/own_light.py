"""What lighting needs to know of one cut-out, wherever it stands. Each part is worked out once."""

import hashlib
import threading

import numpy as np
from cachetools import LRUCache, cached

from compositor.analysis.light_features import body_samples
from compositor.core.geometry import Array, shrink
from compositor.core.relief import encode_relief
from compositor.lighting.harmonize import body_features
from compositor.lighting.relief import ROWS, relief_of
from compositor.lighting.side_light import side_light

_KEPT = 512


class OwnLight:
    def __init__(self, cutout: Array) -> None:
        """`cutout` is (h, w, 4) uint8."""
        sparse = _sparse(cutout)
        self.samples = body_samples(sparse[..., :3], sparse[..., 3] >= 200 / 255 * sparse[..., 3].max())
        self.features = body_features(self.samples)
        self.side_light = side_light(sparse)
        self._relief = ""

    def relief(self, cutout: Array) -> str:
        """Few need one, so it is worked out on demand. The cut-out is given again, as it may be too large to keep."""
        self._relief = self._relief or encode_relief(relief_of(shrink(cutout, 2 * ROWS)))
        return self._relief


def _sparse(cutout: Array) -> Array:
    step = 1 + len(cutout) // ROWS
    return np.ascontiguousarray(cutout[::step, ::step])


def _fingerprint(cutout: Array) -> tuple[tuple[int, ...], bytes]:
    return cutout.shape, hashlib.sha256(_sparse(cutout).data).digest()


@cached(LRUCache(_KEPT), _fingerprint, threading.Lock())
def own_light(cutout: Array) -> OwnLight:
    return OwnLight(cutout)
