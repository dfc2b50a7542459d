"""DETR runs for placing only where the patches show something that needs it."""

import io
from unittest.mock import Mock

from compositor.analysis.ground_map import all_detections, map_ground
from compositor.analysis.scene import Scene
from compositor.core.photo import read


def test_an_empty_place_is_mapped_without_detr_unless_everything_is_asked_for(shared, networks):
    watched = Mock(wraps=networks)
    scene = Scene.of(read(shared / "backgrounds/tune/house_251.jpg"), watched)
    assert map_ground(scene).ground.max() > 0.9
    assert map_ground(Scene.load(io.BytesIO(scene.dump()), None)).things == []
    watched.detr.assert_not_called()
    assert all_detections(scene)


def test_a_real_person_is_still_found(walker, networks):
    assert map_ground(Scene.of(read(walker[0]), networks)).people
