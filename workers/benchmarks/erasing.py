"""Our eraser against pypatchmatch, on person-shaped holes in photos whose true pixels are known."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from django.conf import settings

from compositor.analysis.ground_map import detections
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import surfaces
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box, Size, resize, size_of, warp
from compositor.core.photo import Photo, read_srgb
from compositor.editing.removal import erase, widened
from compositor.networks.bundle import Networks
from compositor.research.training.pypatchmatch import pypatchmatch
from compositor.who.manifest import Manifest
from webapp.pool.files import png
from workers.benchmarks.common import Setup, Stopwatch, Table

SHEET = Path("erasing.png")
_TILE = (210, 240)


def run(setup: Setup) -> Iterator[Table]:
    """The hole is painted over first, so that neither an eraser nor a network can see the answer."""
    networks = Networks()
    manifest = Manifest(settings.STARTER_DIR)
    random = np.random.default_rng(0)
    stage = Stopwatch()
    tiles = []
    errors: dict[str, list[float]] = {"Passerby": [], "pypatchmatch": []}
    for path in setup.scenes:
        true = read_srgb(path)
        hole = _hole(size_of(true), manifest, random)
        shown = np.where(hole[..., None], np.uint8(127), true)
        with stage("analysis, which the editor has already"):
            scene = Scene.of(Photo(shown), networks)
            surfaces(scene)
            detections(scene)
        with stage("Passerby"):
            window, filled = erase(scene, shown, hole)
            ours = shown.copy()
            window.crop(ours)[:] = filled
        with stage("pypatchmatch"):
            theirs = pypatchmatch(shown, hole)
        box = Box.around(hole)
        for name, erased in zip(errors, (ours, theirs), strict=True):
            errors[name].append(float(np.sqrt(np.square(erased[hole].astype(float) - true[hole]).mean())))
            tiles.append(resize(box.padded(0.5 * box.height - box.width / 2, 0.07 * box.height).crop(erased), _TILE))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 6)
    write_whole(SHEET, png(np.vstack([np.hstack(tiles[start : start + 6]) for start in range(0, len(tiles), 6)])))
    figures = stage.medians() | {f"{name}, RMS error": float(np.mean(values)) for name, values in errors.items()}
    figures["times as fast"] = figures["pypatchmatch, ms"] / figures["Passerby, ms"]
    yield f"Erasing. {SHEET} shows each pair, with ours on the left", figures


def _hole(size: Size, manifest: Manifest, random: np.random.Generator) -> Array:
    """(H, W) bool: the outline of someone in the pool, standing at random in the lower half."""
    alpha = manifest.mattes(manifest.entries[random.integers(len(manifest.entries))])["soft"]
    tall = random.uniform(0.3, 0.55) * size[1]
    foot = (random.uniform(0.2, 0.8) * size[0], random.uniform(0.7, 0.95) * size[1])
    return widened(warp(alpha, Box.standing(foot, tall * alpha.shape[1] / len(alpha), tall), Box(0, 0, *size)) > 127)
