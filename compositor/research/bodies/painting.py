"""Gives a traced figure random colours and random light, as a photo would show it. All ranges were set by eye."""

import cv2
import numpy as np

from compositor.core.geometry import Array
from compositor.core.relief import Relief
from compositor.render.relight import skylight
from compositor.research.bodies.mannequin import HAIR, LOWER, SHOES, SKIN, UPPER
from compositor.research.bodies.tracing import SIZE, SUNS, Traced


def painted(figure: Traced, textures: list[Array], random: np.random.Generator) -> tuple[Array, Array, Relief]:
    """(128, 64, 3) colours and (128, 64) alpha from 0 to 1, and their relief. `textures` are (256, 256, 3) uint8."""
    inside = (figure.materials > 0).astype(np.float32)
    normals = figure.normals.astype(np.float32)
    openness = _blurred(figure.openness[..., None], inside, 0.8)[..., 0]
    brighter = random.normal(size=3) * (1, 0.6, 0.7) + (0, 0.6, 0)
    brighter *= random.uniform(0.2, 0.9) / np.linalg.norm(brighter)
    sky = skylight(openness) * (1 + normals @ brighter)
    sun = np.exp(random.uniform(0, 2.3)) * (random.random() < 0.5) * figure.sunlight[..., random.integers(SUNS)]
    shading = np.log(sky + sun + 1e-3) / 2.2
    shading -= np.average(shading, weights=inside)
    warmth = random.uniform(0, 0.1) * (sun / (sky + sun + 1e-3))[..., None] * (1, 0, -1.3) + random.normal(0, 0.06, 3)
    colour = _albedo(figure.materials, textures, random) * np.exp(shading[..., None] + warmth)
    softness = random.uniform(0.35, 0.9)
    colour = _blurred(colour / (1 + colour**4) ** 0.25, inside, softness)
    colour += random.uniform(0, 0.06) + random.normal(0, random.uniform(0, 0.01), (*inside.shape, 1))
    relief = Relief(normals[..., 0], normals[..., 1], openness, shading.astype(np.float32))
    return colour.clip(0, 1), cv2.GaussianBlur(inside, (0, 0), softness), relief


def _albedo(materials: Array, textures: list[Array], random: np.random.Generator) -> Array:
    """Plain colours, with prints and patterns on some clothes, so that those are not all taken for shading."""
    tints = random.normal(size=(SHOES + 1, 3)) * random.choice([0.04, 0.15, 0.5], (SHOES + 1, 1))
    colours = np.exp(random.uniform(-2.4, -0.05, (SHOES + 1, 1)) + tints).clip(0, 0.95)
    colours[SKIN] = random.uniform(0.25, 0.9) * random.uniform((1, 0.68, 0.5), (1, 0.82, 0.7))
    colours[HAIR] = np.exp(random.uniform(-2.6, -0.5)) * np.array([1, 0.8, 0.65])
    albedo = colours[materials.astype(int) - 1]
    for garment in (UPPER, LOWER):
        left, top = random.integers(np.subtract(256, SIZE))
        pattern = textures[random.integers(len(textures))][top : top + SIZE[1], left : left + SIZE[0]] / 255
        worn = materials == garment + 1
        if (kind := random.random()) < 0.3:
            printed = pattern[..., 0] > np.quantile(pattern[..., 0], random.uniform(0.6, 0.95))
            albedo[worn & printed] = np.exp(random.uniform(-2.4, 0) + random.normal(0, 0.2, 3))
        elif kind < 0.55:
            albedo[worn] += random.random() ** 2 * (pattern - albedo)[worn]
    return albedo


def _blurred(values: Array, inside: Array, sigma: float) -> Array:
    """(h, w, channels), blurred within the figure."""
    sums = cv2.GaussianBlur(np.dstack([values * inside[..., None], inside]).astype(np.float32), (0, 0), sigma)
    return sums[..., :-1] / (sums[..., -1:] + 1e-4)
