"""Our eraser against pypatchmatch, on person-shaped holes in photos whose true pixels are known."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from compositor.correspondence.erase import erase, widened
from compositor.geometry import Array, Box, size_of, warp
from compositor.networks.bundle import Networks
from compositor.photo import Photo
from compositor.scene import Scene
from compositor.training.pypatchmatch import pypatchmatch
from compositor.who.manifest import Manifest


class Attempt(NamedTuple):
    seconds: float
    error: float
    """The root mean square difference from the true pixels in the hole, from 0 to 255."""
    picture: Array


def holes(sizes: list[tuple[int, int]], manifest: Manifest) -> Iterator[Array]:
    """For each size of photo, the outline of someone in the pool, standing at random in its lower half."""
    random = np.random.default_rng(0)
    for width, height in sizes:
        alpha = manifest.mattes(manifest.entries[random.integers(len(manifest.entries))])["soft"]
        tall = random.uniform(0.3, 0.55) * height
        foot = (random.uniform(0.2, 0.8) * width, random.uniform(0.7, 0.95) * height)
        box = Box.standing(foot, tall * alpha.shape[1] / len(alpha), tall)
        yield widened(warp(alpha, box, Box(0, 0, width, height)) > 127)


def ours(networks: Networks, pixels: Array, hole: Array) -> Array:
    """From the bare photo, so that the time includes finding its regions."""
    window, filled = erase(Scene.of(Photo(pixels), networks), pixels, hole)
    erased = pixels.copy()
    window.crop(erased)[:] = filled
    return erased


def compare(networks: Networks, photos: list[Array], manifest: Manifest) -> dict[str, list[Attempt]]:
    erasers: dict[str, Callable[[Array, Array], Array]] = {
        "Passerby": lambda pixels, hole: ours(networks, pixels, hole),
        "pypatchmatch": pypatchmatch,
    }
    cases = list(zip(photos, holes([size_of(photo) for photo in photos], manifest), strict=True))
    ours(networks, *cases[0])
    return {name: [attempt(eraser, *case) for case in cases] for name, eraser in erasers.items()}


def attempt(eraser: Callable[[Array, Array], Array], pixels: Array, hole: Array) -> Attempt:
    """The hole is painted over first, so that neither the eraser nor its networks can see the answer."""
    shown = np.where(hole[..., None], np.uint8(127), pixels)
    start = time.perf_counter()
    erased = eraser(shown, hole)
    seconds, box = time.perf_counter() - start, Box.around(hole)
    error = float(np.sqrt(np.square(erased[hole].astype(float) - pixels[hole]).mean()))
    return Attempt(seconds, error, box.padded(0.4 * box.height, 0.1 * box.height).crop(erased).copy())
