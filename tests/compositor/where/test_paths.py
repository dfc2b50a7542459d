import numpy as np
import pytest

from compositor.analysis.ground_map import map_ground
from compositor.core.geometry import Box
from compositor.where import paths
from tests.staging import EVERYTHING_BELOW, HORIZON, scene

PATH_ACROSS = [("grass", EVERYTHING_BELOW), ("pavement", Box(0, 288, 640, 352))]
PATH_AWAY = [
    ("grass", EVERYTHING_BELOW),
    *(("pavement", Box(320 - (y - HORIZON) / 2, y, 320 + (y - HORIZON) / 2, y + 16)) for y in range(176, 480, 16)),
]


def found(*regions):
    where = scene(*regions)
    return paths.find_paths(where, map_ground(where))


@pytest.mark.parametrize(("regions", "direction"), [(PATH_ACROSS, 0), (PATH_AWAY, 90)])
def test_a_path_runs_along_its_edges(regions, direction):
    path = found(*regions)
    middle = np.s_[76:84, 72:88]
    assert np.abs(np.sin(np.radians(path.direction[middle] - direction))).max() < 0.2
    assert path.confidence[middle].min() > 0.7


def test_lawns_and_roads_are_not_for_walking():
    path = found(*PATH_ACROSS, ("road", Box(0, 352, 640, 480)))
    assert path.walkable[[55, 80, 100], 80] == pytest.approx([0, 1, 0], abs=0.01)


def test_open_ground_has_no_direction_and_a_pole_gives_it_none():
    assert found(("pavement", EVERYTHING_BELOW), ("obstacle", Box(304, 0, 336, 640))).confidence[90:].max() < 0.4


def test_an_entrance_is_the_ground_before_a_door_of_a_credible_size(monkeypatch):
    door, hatch, window = Box(300, 130, 360, 256), Box(100, 226, 130, 256), Box(500, 0, 560, 110)
    monkeypatch.setattr(paths, "doors", lambda _: [door, hatch, window])
    assert found(("pavement", Box(0, 256, 640, 480))).entrances == [pytest.approx(door.foot, abs=6)]
