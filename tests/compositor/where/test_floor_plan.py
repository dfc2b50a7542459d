import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compositor.where.floor_plan import FloorPlan

FOCAL, MIDDLE = 600, (320, 240)


def projected(camera_height, pitch, right, up, nearer):
    """A pinhole camera, written out apart from the plan's formulas."""
    below = camera_height - up
    depth = -nearer * math.cos(pitch) + below * math.sin(pitch)
    down = below * math.cos(pitch) + nearer * math.sin(pitch)
    return np.array([MIDDLE[0] + FOCAL * right / depth, MIDDLE[1] + FOCAL * down / depth])


@settings(max_examples=25)
@given(st.sampled_from([(1.6, 0, 12), (8, 15, 30), (60, 40, 70)]), st.floats(-4, 4), st.floats(-179, 179))
def test_the_plan_agrees_with_a_pinhole_camera(view, right, heading):
    camera_height, degrees, distance = view
    pitch = math.radians(degrees)
    plan = FloorPlan(MIDDLE, FOCAL, MIDDLE[1] - FOCAL * math.tan(pitch), pitch)
    foot = projected(camera_height, pitch, right, 0, -distance)
    height = foot[1] - projected(camera_height, pitch, right, 1.7, -distance)[1]
    stride = math.cos(math.radians(heading)), math.sin(math.radians(heading))
    reached = projected(camera_height, pitch, right + stride[0], 0, stride[1] - distance)

    assert plan.position(*foot, height) == pytest.approx([right, -distance], rel=0.03, abs=0.01)
    assert plan.step(*foot, height, *stride) - foot == pytest.approx(reached - foot, rel=0.03, abs=0.1)
    assert plan.heading(*foot, *(reached - foot)) == pytest.approx(heading, abs=0.5)
    sides = [plan.step(*foot, height, *side) - foot for side in ((0.01, 0), (0, 0.01))]
    assert plan.pixel_area(foot[1], height) * abs(np.linalg.det(sides)) == pytest.approx(1e-4, rel=0.01)
