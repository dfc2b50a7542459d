"""Placing reads its objects from DINOv2's patches, and runs no second backbone."""

import io
from unittest.mock import Mock

import numpy as np
import pytest

from compositor.analysis.ground_map import all_detections, map_ground
from compositor.analysis.scene import NeedsNetworksError, Scene
from compositor.core.geometry import Box
from compositor.core.photo import Photo, read


def test_an_empty_place_has_no_objects_unless_everything_is_asked_for(shared, networks):
    scene = Scene.of(read(shared / "backgrounds/tune/house_251.jpg"), networks)
    assert map_ground(scene).ground.max() > 0.9
    assert map_ground(Scene.load(io.BytesIO(scene.dump()), None)).things == []
    assert all_detections(scene)


@pytest.mark.parametrize("window", [Box(0, 0, 1000, 1000), Box(0, 90, 400, 590), Box(20, 0, 290, 640)])
def test_a_real_person_is_found_where_detr_finds_them(walker, networks, window):
    watched = Mock(wraps=networks)
    scene = Scene.of(Photo(np.ascontiguousarray(window.crop(read(walker[0]).pixels))), watched)
    people = map_ground(scene).people
    watched.detr.assert_not_called()
    # A poster on the right shows another.
    exact = min((box for name, box in all_detections(scene) if name == "person"), key=lambda box: box.x0)
    assert max(map(exact.iou, people)) > 0.75


def test_an_analysis_without_landmarks_gets_them_from_its_stored_patches(walker, networks):
    scene = Scene.of(read(walker[0]), networks)
    # More patches than a new photo gets, as some stored analyses have.
    scene.once("dino", "1", lambda: {"patches": np.pad(networks.dino(scene.view), [(0, 1), (0, 1), (0, 0)], "edge")})
    with pytest.raises(NeedsNetworksError):
        _ = Scene.load(io.BytesIO(scene.dump()), None).objects_for_placing
    assert 1 in Scene.load(io.BytesIO(scene.dump()), networks).objects_for_placing[:, 4]
