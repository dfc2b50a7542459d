"""Textures for rendered scenes: crops of training photos, and a few drawn patterns."""

from collections import defaultdict

import cv2
import numpy as np

from compositor.core.geometry import Array, resize

SIDE = 128
"""Every texture is (SIDE, SIDE, 3) uint8."""


class Textures:
    """Crops by the name of what they show."""

    def __init__(self) -> None:
        self.crops: dict[str, list[Array]] = defaultdict(list)

    def add(self, name: str, pixels: Array, even: bool = False) -> None:
        """With `even`, broad light and shade are taken out, so that they are not mistaken for the scene's own."""
        crop = resize(pixels, (SIDE, SIDE)).astype(np.float32) + 4
        if even:
            crop *= crop.mean((0, 1)) / cv2.GaussianBlur(crop, (0, 0), SIDE / 12)
        self.crops[name].append(crop.clip(0, 255).astype(np.uint8))

    def pick(self, name: str, random: np.random.Generator) -> Array:
        """One of that name, or a plain colour if there is none."""
        crops = self.crops[name]
        return crops[random.integers(len(crops))] if crops else plain(paint(random), random)


def paint(random: np.random.Generator, lightest: float = 240) -> Array:
    """(3,): a colour such as walls have: mostly pale, and warm more often than cool."""
    warmth = random.normal(0.08, 0.13)
    return random.uniform(0.45, 1) * lightest * np.array([1, 1 - 0.7 * warmth, 1 - 1.3 * warmth]).clip(0.2, 1.1)


def plain(colour: Array | tuple[float, ...], random: np.random.Generator, rough: float = 0.04) -> Array:
    noise = sum(resize(random.normal(size=(cells, cells)), (SIDE, SIDE)) for cells in (6, 24, SIDE))
    return (np.asarray(colour) * (1 + rough * np.asarray(noise)[..., None])).clip(0, 255).astype(np.uint8)


def lined(texture: Array, rows: int, columns: int, shade: float) -> Array:
    """The texture with joints, as of bricks, boards or paving. `shade` multiplies their colour."""
    joints = np.ones((SIDE, SIDE, 1))
    if rows:
        joints[np.linspace(0, SIDE - 1, rows + 1).astype(int)] = shade
    if columns:
        joints[:, np.linspace(0, SIDE - 1, columns + 1).astype(int)] = shade
    return (texture * joints).clip(0, 255).astype(np.uint8)


def window(random: np.random.Generator) -> Array:
    """Dark glass in a frame, with glazing bars."""
    texture = plain(random.uniform(25, 110) * np.array([0.85, 1, 1.15]), random, 0.2)
    frame = paint(random, 255) if random.random() < 0.3 else (240, 240, 235)
    for across, bars in ((texture, random.integers(1, 4)), (texture.swapaxes(0, 1), random.integers(1, 4))):
        for place in np.linspace(0, SIDE - 4, bars + 1).astype(int):
            across[place : place + 4] = frame
        across[:8] = across[-8:] = frame
    return texture
