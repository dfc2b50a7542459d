import numpy as np

from compositor.analysis.ground_map import map_ground
from compositor.where.blending import blending
from tests.staging import scene


def test_a_busy_backdrop_scores_higher_than_a_plain_one():
    pixels = np.full((480, 640, 3), 140, np.uint8)
    pixels[:, 320:] += np.random.default_rng(0).integers(0, 80, (480, 320, 1), np.uint8)
    where = scene(pixels=pixels)
    scores = blending(where, map_ground(where))
    assert np.isfinite(scores).all()
    assert scores[80, 120] > scores[80, 40] + 2
