"""A photo reduced for analysis, with whatever has been worked out about it so far."""

import hashlib
import io
import threading
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, TypeVar

import numpy as np

from compositor.analysis.texture import grain_of, ridges_of
from compositor.core.geometry import Array, Size, Transform, resize, size_of, size_with_area
from compositor.core.known import Known
from compositor.core.photo import Photo, flatten, to_srgb
from compositor.networks import weights

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

VIEW_AREA = 640 * 480
Arrays = dict[str, Array]
T = TypeVar("T")
_STORING = threading.Lock()
"""Threads may share a scene. Two that ask for one analysis at once may both compute it."""


class NeedsNetworksError(Exception):
    """An analysis is not stored, and this process has no networks to compute it with."""


class Scene:
    """A small copy of a photo, `view`, and a store of its analyses. Placers and descriptors work in the view's pixels.

    With `networks` None, only analyses that are stored or need no network can be had.
    """

    def __init__(self, stored: Arrays, networks: "Networks | None") -> None:
        self._stored = stored
        self._analyses: dict[str, Arrays] = {}
        self._networks = networks
        self.view: Array = stored["view"]
        """(H, W, 3) uint8 sRGB, of about VIEW_AREA pixels."""
        self.opacity: Array = stored["alpha"] / np.float32(255)
        """The photo's alpha from 0 to 1: (H, W) like the view, or (1, 1) for an opaque photo."""
        self.size: Size = size_of(self.view)
        self.photo_size: Size = tuple(stored["photo_size"].tolist())
        self.grain = float(stored["grain"])
        self.notes: list[str] = stored["notes"].tolist() if "notes" in stored else []
        """For the user: what was left out when the photo was decoded."""
        self.focal_length: float | None = float(stored["focal_length"]) if "focal_length" in stored else None
        """From the photo's EXIF, as a multiple of its longer side."""
        self.to_photo = Transform.between(self.size, self.photo_size)
        self.changed = False
        """Whether there is something new to store."""
        self.known = Known()
        self._read: Callable[[str], Array] | None = None
        self._digest = ""
        self._passing: dict[str, tuple[object, Any]] = {}

    @classmethod
    def of(cls, photo: Photo, networks: "Networks | None") -> "Scene":
        """A new scene for a decoded photo. No network runs until an analysis is asked for."""
        view = to_srgb(resize(flatten(photo), size_with_area(photo.size, VIEW_AREA)), photo.profile)
        alpha = np.full((1, 1), 255, np.uint8) if photo.alpha is None else resize(photo.alpha, size_of(view))
        facts = {"photo_size": np.array(photo.size), "grain": np.array(grain_of(photo.pixels))}
        if photo.notes:
            facts["notes"] = np.array(photo.notes)
        if photo.focal_length:
            facts["focal_length"] = np.array(photo.focal_length)
        scene = cls({"view": view, "alpha": alpha, **facts}, networks)
        scene.changed = True
        return scene

    @classmethod
    def load(cls, file: IO[bytes], networks: "Networks | None") -> "Scene":
        """Read what `dump` wrote."""
        return cls(dict(np.load(file)), networks)

    def dump(self) -> bytes:
        """The view and every stored analysis, as the bytes of an `.npz` file."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **self._stored)
        return content.getvalue()

    def know(self, known: Known, read: Callable[[str], Array] | None = None) -> None:
        """Have every analysis follow what the user knows, in place of what was known before.

        `read` gives a stored picture by its name, and is needed for a depth pass. `known` itself is not stored.
        """
        self._read = read
        if known != self.known:
            self.known = known
            digest = hashlib.sha256(known.model_dump_json().encode()).hexdigest()[:16]
            self._digest = "" if known == Known() else digest
            self._passing = {}

    def depth_pass(self) -> Array:
        """The stored picture of the known depth pass."""
        assert self.known.depth and self._read, "A scene that knows of a depth pass is told how to read it."
        return self._read(self.known.depth)

    @property
    def networks(self) -> "Networks":
        """Raises NeedsNetworksError if the scene was given none."""
        if self._networks is None:
            raise NeedsNetworksError
        return self._networks

    def once(self, name: str, version: str, compute: Callable[[], Arrays]) -> Arrays:
        """The stored arrays of this version of an analysis.

        If there are none, `compute` makes them, and they replace any other version's.
        """
        prefix = f"{name}:{version}:"
        if prefix not in self._analyses and not any(key.startswith(prefix) for key in self._stored):
            fresh = {prefix + key: value for key, value in compute().items()}
            with _STORING:
                others = {key: value for key, value in self._stored.items() if not key.startswith(f"{name}:")}
                self._stored = others | fresh
                self._analyses = {}
                self.changed = True
        found = self._analyses.get(prefix) or {
            key.removeprefix(prefix): value for key, value in self._stored.items() if key.startswith(prefix)
        }
        self._analyses[prefix] = found
        return dict(found)

    def derived(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """`once`, versioned by the scene network's weights: for an analysis that depends on its outputs.

        What follows from `known` is stored apart from what follows from the photo alone.
        """
        if self._digest:
            return self.once(f"{name} as known", f"{weights.SCENE.version} {self._digest}", compute)
        return self.once(name, weights.SCENE.version, compute)

    def in_memory(self, name: str, compute: Callable[[], T], given: object = None) -> T:
        """Like `derived`, for what is large and quick to make again. It is kept while `given` stays equal."""
        kept = self._passing.get(name)
        if kept is None or kept[0] != given:
            kept = self._passing[name] = given, compute()
        return kept[1]

    @property
    def ridges(self) -> Array:
        """The view's `ridges_of`."""
        return self.in_memory("ridges", lambda: ridges_of(self.view))

    @property
    def patches(self) -> Array:
        """(rows, columns, 384) float16, from the one pass of DINOv2."""
        return self.once("dino", "1", lambda: {"patches": self.networks.dino(self.view).astype(np.float16)})["patches"]

    @property
    def objects(self) -> Array:
        """(N, 6): each detection's x0, y0, x1 and y1 in the view's pixels, COCO category id and score."""
        return self.once("detr", "1", lambda: {"objects": self.networks.detr(self.view)})["objects"]

    @property
    def objects_for_placing(self) -> Array:
        """Like `objects`, from the patches alone. See `Networks.landmarks`."""
        version = f"{weights.PRESENCE.version} {weights.BRIDGE.version}"
        found = self.once("landmarks", version, lambda: {"objects": self.networks.landmarks(self.patches, self.size)})
        return found["objects"]
