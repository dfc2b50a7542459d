"""A ray-cast place made of boxes, whose depth pass and whose people's true heights are known."""

from dataclasses import dataclass

import numpy as np

from compositor.core.depth_files import depth_from
from compositor.core.known import Known
from tests import staging

SIZE = staging.SIZE
GROUND = ((-200, -1, -50), (200, 0, 300))
WALL = ((-30, 0, 40), (30, 12, 50))
TERRACE = ((2, 0, 10), (14, 0.8, 18))
TABLE = ((-1.0, 0.7, 5.2), (0.4, 0.75, 6.2))
BARS = [((x, 0, 8), (x + 0.04, 1.1, 8.04)) for x in np.arange(-4, -1.4, 0.2)]
PLACE = [GROUND, WALL, TERRACE, TABLE, *BARS]
"""Each box is its least and greatest corner, in metres right, up and forward."""


@dataclass(frozen=True)
class View:
    height: float = 1.6
    pitch: float = 0
    focal: float = 30
    shift: float = 0
    """How many rows below the middle the lens's axis is."""
    yaw: float = 0
    back: float = 0

    @property
    def _axes(self):
        """Right, down and forward."""
        pitch, yaw = np.radians([self.pitch, self.yaw])
        right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
        forward = np.array([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
        return np.array([right, np.cross(right, forward), forward])

    @property
    def _lens(self):
        return self.focal / 36 * SIZE[0], np.array([SIZE[0] / 2, SIZE[1] / 2 + self.shift])

    @property
    def horizon(self):
        focal, centre = self._lens
        return centre[1] - focal * np.tan(np.radians(self.pitch))

    def pixel(self, point):
        focal, centre = self._lens
        seen = self._axes @ np.subtract(point, (0, self.height, -self.back))
        return tuple((centre + focal * seen[:2] / seen[2]).tolist())

    def _ray(self, pixel):
        focal, centre = self._lens
        return np.append((pixel - centre) / focal, 1) @ self._axes

    def ground_at(self, pixel):
        """Where a pixel's ray meets the ground, in metres right and forward."""
        ray = self._ray(pixel)
        return ray[::2] * self.height / -ray[1] - (0, self.back)

    def point_at(self, pixel, depth):
        """What a pixel shows, by this view's depth pass."""
        return self._ray(pixel) * depth[int(pixel[1]), int(pixel[0])] + (0, self.height, -self.back)

    def adult(self, point):
        """The height in pixels of someone 1.7 m tall who stands at a point."""
        return self.pixel(point)[1] - self.pixel(np.add(point, (0, 1.7, 0)))[1]

    def depth(self, boxes=PLACE, along_rays=False):
        focal, centre = self._lens
        pixels = np.dstack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1]))) + 0.5
        rays = np.dstack([(pixels - centre) / focal, np.ones(SIZE[::-1])]) @ self._axes
        inverse = np.moveaxis(1 / (rays + 1e-12), -1, 0).astype(np.float32, order="C")
        depth = np.full(SIZE[::-1], 1e10, np.float32)
        for box in boxes:
            first, second = np.float32(np.subtract(box, (0, self.height, -self.back)))[..., None, None] * inverse
            enter = np.minimum(first, second).max(0)
            hit = (enter < np.maximum(first, second).min(0)) & (enter > 0)
            np.minimum(depth, enter, out=depth, where=hit)
        return depth * np.linalg.norm(rays, axis=-1) if along_rays else depth


def scene_with(metres, **known):
    """A staged scene, whose network knows nothing of the boxes, with this depth pass. And the stored pass."""
    scene = staging.scene()
    picture = depth_from(metres, SIZE)
    scene.know(Known(depth="depth", **known), {"depth": picture}.get)
    return scene, picture
