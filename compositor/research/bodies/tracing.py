"""Ray-casts a figure with Embree, for its exact shape and the light that reaches each pixel."""

from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.geometry import Array, resize
from compositor.research.bodies.mannequin import LOWER, UPPER, Mesh

SIZE = (64, 128)
"""A figure is scaled to this height, and centred in this width."""
SUNS = 6
_SKY_RAYS = 10
_CLEARANCE = 0.12


class Traced(NamedTuple):
    """Each array is (128, 64, ...), and 0 outside the figure."""

    materials: Array
    """The mesh's, plus 1."""
    normals: Array
    openness: Array
    """The share of the light from all around that the body itself does not block."""
    sunlight: Array
    """(128, 64, SUNS): the light from each of some suns, with the shadows that the body casts on itself."""


def traced(mesh: Mesh, random: np.random.Generator) -> Traced:
    from embreex import mesh_construction, rtcore_scene

    corners = mesh.points[mesh.triangles]
    world = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(world, corners)
    low, high = corners.min((0, 1)), corners.max((0, 1))
    pixel = (high[1] - low[1]) / SIZE[1]
    rows, columns = np.indices(SIZE[::-1]) + 0.5
    origins = np.dstack(
        [(low[0] + high[0]) / 2 + (columns - SIZE[0] / 2) * pixel, high[1] - rows * pixel, 0 * rows + high[2] + 1]
    ).reshape(-1, 3)
    hits = world.run(origins.astype(np.float32), np.tile(np.array([0, 0, -1], np.float32), (len(origins), 1)), output=1)
    inside = hits["primID"] >= 0
    faces = hits["primID"][inside]
    flat = _unit(np.cross(corners[faces, 1] - corners[faces, 0], corners[faces, 2] - corners[faces, 0]))
    flat *= np.where(flat[:, 2:] < 0, -1, 1)
    points = origins[inside] - hits["tfar"][inside, None] * (0, 0, 1) + _CLEARANCE * flat
    normals = _unit(
        flat + _creases(random).reshape(-1, 3)[inside] * np.isin(mesh.materials[faces], (UPPER, LOWER))[:, None]
    )

    def reaches(rays: Array) -> Array:
        rays = np.broadcast_to(rays, points.shape).astype(np.float32)
        return world.run(points.astype(np.float32), rays, query="OCCLUDED") < 0

    def picture(values: Array) -> Array:
        whole = np.zeros((len(inside), *values.shape[1:]), np.float16)
        whole[inside] = values
        return whole.reshape(*SIZE[::-1], *values.shape[1:])

    openness = np.mean([reaches(_unit(random.normal(size=flat.shape)) + flat) for _ in range(_SKY_RAYS)], 0)
    azimuths, heights = random.uniform(0, 2 * np.pi, SUNS), np.tan(random.uniform(0.15, 1.25, SUNS))
    suns = _unit(np.column_stack([np.cos(azimuths), heights, np.sin(azimuths)]))
    sunlight = np.column_stack([reaches(sun) * (normals @ sun).clip(0) for sun in suns])
    return Traced(*map(picture, (mesh.materials[faces] + 1, normals, openness, sunlight)))


def _creases(random: np.random.Generator) -> Array:
    """(128, 64, 3): random tilts of the normals, for the folds that the meshes lack."""
    shapes = [(random.integers(12, 40), random.integers(12, 60)) for _ in range(3)]
    bumps = sum(np.abs(resize(random.normal(size=shape).astype(np.float32), SIZE)) for shape in shapes)
    slopes = [cv2.Sobel(bumps, -1, *axis) / 8 for axis in ((1, 0), (0, 1))]
    return random.uniform(0.1, 0.6) * np.dstack([*slopes, 0 * bumps])


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
