"""Ray-casts a random `World` under a random sun, which gives exact labels for camera, depth, sun and shade."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from compositor.core.geometry import Array, resize, size_of
from compositor.research.scenes.labels import Example, Labels, as_photographed, cached_example
from compositor.research.scenes.pinhole import Pinhole
from compositor.research.scenes.textures import SIDE, Textures
from compositor.research.scenes.world import World
from compositor.research.training.features import Features

_SUNNY = 0.85
"""The share of scenes with direct sun."""
_BLURS = (0, 1.2, 4, 14)
"""The sigmas, in texels, of the copies of each texture that stand in for a mipmap."""
_SKY_RAYS = 6
_SKY_STEP = 4
"""Skylight is sampled at every so many pixels each way, and smoothed."""
_SKY_DISTANCE = 400
_RULER_WEIGHT = 0.5
_SURFACE_TRUST = 0.5
"""Rendered surfaces are exact, but look less like real ones than rendered shapes and shadows do."""


def examples(count: int, library: Callable[[], Textures], features: Features) -> Iterator[Example]:
    """`library` is called only when a scene has to be rendered."""

    def make(seed: int) -> tuple[Array, Labels]:
        return render(library(), seed)

    return (cached_example(features, f"rendered-{seed}", partial(make, seed)) for seed in range(count))


def render(library: Textures, seed: int) -> tuple[Array, Labels]:
    """An (H, W, 3) uint8 picture, and its labels."""
    random = np.random.default_rng(seed)
    world = World(library, random)
    camera, height = _random_camera(random)
    tracer = _Tracer(world)
    rays = camera.rays()
    eye = np.array([0, height, 0], np.float32)
    quad, depth = tracer.first_hit(eye, rays)
    hit = quad >= 0
    depth = np.where(hit, depth, _SKY_DISTANCE).astype(np.float32)
    normals = tracer.normals[quad]
    normals *= -np.sign(np.einsum("hwc,hwc->hw", normals, rays))[..., None]
    points = eye + rays * depth[..., None] + normals * (0.004 + 0.0005 * depth[..., None])

    labels = Labels.unknown(camera.size)
    labels.sun = float(random.random() < _SUNNY)
    direction = random.uniform(-math.pi, math.pi)
    length = 1 / math.tan(math.radians(random.uniform(14, 70)))
    to_sun = np.array([-math.cos(direction) * length, 1, math.sin(direction) * length], np.float32)
    to_sun /= np.linalg.norm(to_sun)
    sunlight = np.zeros_like(depth)
    if labels.sun:
        labels.direction = direction
        labels.log_length = math.log(length)
        facing = hit & (normals @ to_sun > 0)
        scattered = to_sun + 0.005 * random.standard_normal((int(facing.sum()), 3), np.float32)
        sunlight[facing] = ~tracer.is_blocked(points[facing], scattered)

    skylight = _skylight(tracer, points, normals, random)[..., None]
    if labels.sun:
        blue = random.uniform(0, 0.35)
        warm = random.uniform(0, 0.06) * (1 + length)
        direct = cv2.GaussianBlur(sunlight * (normals @ to_sun), (0, 0), 0.6)[..., None]
        light = (0.3 + 0.7 * skylight) * np.array([1 - blue, 1, 1 + blue], np.float32) * random.uniform(0.12, 0.4)
        light += direct * np.array([1 + warm, 1, 1 - warm], np.float32)
    else:
        light = (0.2 + 0.8 * skylight) * (0.75 + 0.25 * normals[..., 1:2])
    radiance = _albedo(world, tracer, quad, points, depth / camera.focal) * light
    radiance *= random.uniform(0.15, 0.33) / (radiance[hit].mean() + 1e-4)
    sky = _sky(rays, bool(labels.sun), random)
    haze = np.where(hit, 1 - np.exp(-depth / random.uniform(400, 3000)), 1).astype(np.float32)[..., None]
    radiance += haze * (sky - radiance)
    pixels = (255 * (1.25 * radiance / (1 + 0.35 * radiance)).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)

    materials = np.where(hit, np.array(world.quad_materials)[quad], -1)
    meanings = {-1: "backdrop"} | {number: material.surfaces for number, material in enumerate(world.materials)}
    kinds = sorted(set(meanings.values()))
    classes = np.array([kinds.index(meanings[number]) for number in (*range(len(world.materials)), -1)])[materials]
    level = hit & (points[..., 1] < 0.1 + 0.0005 * depth) & (normals[..., 1] > 0.9)
    labels.set_surfaces(classes, dict(enumerate(kinds)))
    labels.set_camera(camera)
    labels.set_depth(camera, np.minimum(depth, _SKY_DISTANCE), level, _RULER_WEIGHT)
    labels.set_trait("seat", labels.share(np.array([m.seat for m in world.materials])[materials] & hit))
    labels.set_trait("glossy", 0, labels.share(level) > 0.5)
    labels.trust[:] = _SURFACE_TRUST
    if labels.sun:
        ground = labels.share(level)
        labels.set_trait("shade", 1 - labels.share(level * sunlight) / np.maximum(ground, 0.01), ground > 0.3)
    return as_photographed(pixels, random), labels


def _random_camera(random: np.random.Generator) -> tuple[Pinhole, float]:
    """A camera, and its height in metres: mostly that of a standing photographer."""
    size = ((504, 378), (546, 350), (378, 504))[random.choice(3, p=[0.45, 0.35, 0.2])]
    height = random.normal(1.55, 0.13) if random.random() < 0.7 else math.exp(random.uniform(-0.4, 2.1))
    focal = max(size) * math.exp(random.normal(-0.15, 0.35))
    horizon = random.normal(0.5, 0.13) - 0.35 * max(math.log(height / 1.8), 0)
    above_middle = (0.5 - horizon) * size[1]
    roll = random.normal(0, random.choice([0.006, 0.04]))
    if random.random() < 0.3:
        return Pinhole(size, focal, roll=roll, shift=-above_middle), height
    return Pinhole(size, focal, math.atan(above_middle / focal), roll), height


class _Tracer:
    """Finds where rays meet a world, with Embree."""

    def __init__(self, world: World) -> None:
        from embreex import mesh_construction, rtcore_scene

        self.quads = np.concatenate(world.quads).astype(np.float32)
        self.across = self.quads[:, 2] - self.quads[:, 3]
        self.down = self.quads[:, 3] - self.quads[:, 0]
        normals = np.cross(self.across, self.down)
        self.normals = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
        self._scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self._scene, self.quads[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3, 3))

    def first_hit(self, origin: Array, rays: Array) -> tuple[Array, Array]:
        """For (..., 3) rays: the quadrilateral that each meets, or -1, and after how many of its own lengths."""
        flat = rays.reshape(-1, 3)
        quad = self._scene.run(np.tile(origin, (len(flat), 1)), flat).reshape(rays.shape[:-1]) // 2
        normals = self.normals[quad]
        reach = np.einsum("...c,...c->...", self.quads[quad, 0] - origin, normals)
        return quad, reach / (np.einsum("...c,...c->...", rays, normals) + 1e-12)

    def is_blocked(self, origins: Array, rays: Array) -> Array:
        """(N,) bool, for (N, 3) each."""
        return self._scene.run(origins.astype(np.float32), rays.astype(np.float32), query="OCCLUDED") >= 0


def _skylight(tracer: _Tracer, points: Array, normals: Array, random: np.random.Generator) -> Array:
    """(H, W): the share of the sky that each point sees."""
    origins, facing = (np.repeat(grid[::_SKY_STEP, ::_SKY_STEP, None], _SKY_RAYS, 2) for grid in (points, normals))
    rays = random.standard_normal(facing.shape, np.float32)
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True) + facing
    rays[..., 1] = np.abs(rays[..., 1]) + 0.05
    blocked = tracer.is_blocked(origins.reshape(-1, 3), rays.reshape(-1, 3)).reshape(facing.shape[:-1])
    return resize(cv2.GaussianBlur(1 - blocked.mean(-1, np.float32), (0, 0), 1.2), size_of(points))


def _albedo(world: World, tracer: _Tracer, quad: Array, points: Array, footprint: Array) -> Array:
    """(H, W, 3) linear colour. `footprint` is the width of each pixel, in metres."""
    material = np.array(world.quad_materials)
    used, slot = np.unique(material[quad], return_inverse=True)
    atlas = np.tile(np.vstack([world.materials[number].texture for number in used]), (1, len(_BLURS), 1))
    for row, number in enumerate(used):
        for column, sigma in enumerate(_BLURS[1:], 1):
            blurred = cv2.blur(world.materials[number].texture, (int(3 * sigma),) * 2)
            atlas[row * SIDE : (row + 1) * SIDE, column * SIDE : (column + 1) * SIDE] = blurred
    tile = np.array([one.tile for one in world.materials], np.float32)[material]
    offset = points - tracer.quads[quad, 0]
    coordinates = []
    for edge in (tracer.across, tracer.down):
        length = np.linalg.norm(edge, axis=-1)
        per_metre = edge / (length * np.where(tile > 0, tile, length))[:, None]
        along = np.einsum("hwc,hwc->hw", offset, per_metre[quad])
        coordinates.append((1 - np.abs(along % 2 - 1)) * (SIDE - 1))
    texels = footprint * SIDE / np.where(tile > 0, tile, 1.5)[quad]
    blur = np.searchsorted(2 * np.array(_BLURS[1:]), texels)
    x = (coordinates[0] + blur * SIDE).astype(np.float32)
    y = (coordinates[1] + slot.reshape(quad.shape) * SIDE).astype(np.float32)
    linear = (np.arange(256, dtype=np.float32) / 255) ** 2.2
    return cv2.LUT(cv2.remap(atlas, x, y, cv2.INTER_LINEAR), linear)


def _sky(rays: Array, sunny: bool, random: np.random.Generator) -> Array:
    """(H, W, 3) linear colour: blue or white, with clouds. It gives no hint of where the sun is."""
    size = size_of(rays)
    clouds = sum(resize(random.normal(size=(2 * cells, cells)), size) * 3 / cells for cells in (3, 6, 12, 24))
    cover = np.clip(clouds + (random.normal(-0.7, 1) if sunny else random.normal(1.5, 0.7)), 0, 1)[..., None]
    elevation = (rays[..., 1:2] / rays[..., 2:].clip(0.2)).clip(0, 1) ** 0.5
    blue = np.array([0.6, 0.72, 0.9]) - elevation * np.array([0.55, 0.48, 0.25]) * random.uniform(0.5, 1)
    return (blue + cover * (random.uniform(0.55, 1.1) - blue)).astype(np.float32)
