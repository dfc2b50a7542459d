"""Makes a starter person's cut-outs from their manifest entry and their photo."""

import numpy as np

from compositor.core.geometry import Array
from compositor.who.manifest import Entry, Manifest

_SILHOUETTE_GREY = 60


def cutouts_of(entry: Entry, manifest: Manifest, pixels: Array | None) -> dict[str, Array]:
    """An (H, W, 4) uint8 cut-out of `entry.box` for each kind of matte.

    `pixels` is the whole photo, in sRGB. Without it, the cut-outs are grey silhouettes.
    """
    return {kind: _cutout(entry, alpha, pixels) for kind, alpha in manifest.mattes(entry).items()}


def _cutout(entry: Entry, alpha: Array, pixels: Array | None) -> Array:
    if pixels is None:
        return np.dstack([np.full_like(alpha, _SILHOUETTE_GREY)] * 3 + [alpha])
    from compositor.people.matting import cut_out

    return cut_out(entry.box.crop(pixels), alpha)
