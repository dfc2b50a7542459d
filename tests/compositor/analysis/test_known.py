"""What a renderer knows decides the camera, the ground and people's heights."""

import io
from functools import cache

import numpy as np
import pytest

from compositor.analysis.camera import camera, pitch
from compositor.analysis.depth import positions
from compositor.analysis.ground_map import map_ground, plane
from compositor.analysis.known import with_known
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light
from compositor.core.document import Document
from compositor.core.known import Known, KnownSun
from compositor.core.light import Light
from compositor.core.masks import Mask
from compositor.core.photo import PhotoError
from compositor.core.plane import Plane
from compositor.lighting.daylight import light_of
from tests import drawings, staging
from tests.boxes import GROUND, TERRACE, WALL, View, scene_with

EYE = View()
SHIFTED = View(shift=70)
AERIAL = View(height=25, pitch=35, focal=40, yaw=20, back=15)
VIEWS = {"eye": EYE, "shifted lens": SHIFTED, "up": View(pitch=-8), "aerial": AERIAL}
VIEWS["steep"] = View(height=40, pitch=58, back=5)
ON_GROUND = [(1, 0, 7.5), (-2.7, 0, 11), (-3, 0, 25)]
ON_TERRACE = [(4, 0.8, 11.5), (6, 0.8, 15)]
EMPTY = drawings.document(width=640, height=480, plane=None)


@cache
def depth(view):
    return view.depth([GROUND, WALL, TERRACE]) if view.pitch > 0 else view.depth()


def worst_height(scene, view, points):
    """The largest relative error, of the document's heights and of the placer's."""
    document = Document.model_validate_json(with_known(EMPTY, scene).model_dump_json())
    rulers = (document.adult_at, map_ground(scene).adult_at)
    return max(abs(ruler(view.pixel(point)) / view.adult(point) - 1) for point in points for ruler in rulers)


def can_stand(scene, view, point):
    ground_map = map_ground(scene)
    column, row = ground_map.to_view.inverse.point(view.pixel(point))
    return ground_map.ground[int(row), int(column)] > 0.5


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_depth_pass_gives_true_heights_on_every_level(view):
    scene, _ = scene_with(depth(view).clip(0, 6e4).astype(np.float16), focal=view.focal)
    assert worst_height(scene, view, ON_GROUND + ON_TERRACE) < 0.02
    assert pitch(scene) == pytest.approx(view.pitch, abs=0.3)
    assert all(can_stand(scene, view, point) for point in ON_GROUND + ON_TERRACE)
    column, row = map(int, view.pixel(ON_TERRACE[0]))
    assert positions(scene)[row, column, 1] == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("view", "known"),
    [(SHIFTED, {"camera_height": 1.6}), (AERIAL, {}), (View(yaw=25, focal=24), {})],
    ids=["the camera's height", "converging walls", "right angles"],
)
def test_the_focal_length_follows_from(view, known):
    scene, _ = scene_with(depth(view), **known)
    assert camera(scene).focal * 36 == pytest.approx(view.focal, rel=0.02)
    assert worst_height(scene, view, ON_GROUND[:1] + ON_TERRACE) < 0.02


def test_a_pass_along_the_rays_is_recognised_and_gives_the_lens():
    scene, _ = scene_with(SHIFTED.depth([GROUND, WALL, TERRACE], along_rays=True))
    assert worst_height(scene, SHIFTED, ON_GROUND + ON_TERRACE) < 0.03


@pytest.mark.parametrize("view", [SHIFTED, AERIAL])
def test_bare_ground_is_enough(view):
    scene, _ = scene_with(view.depth([GROUND]), focal=view.focal)
    assert worst_height(scene, view, ON_GROUND) < 0.02


def test_uneven_ground_is_found():
    bumps = np.random.default_rng(0).normal(1, 0.005, staging.SIZE[::-1])
    scene, _ = scene_with(depth(EYE) * bumps, focal=EYE.focal)
    assert worst_height(scene, EYE, ON_GROUND) < 0.03
    assert can_stand(scene, EYE, ON_GROUND[0])


def test_nobody_stands_on_a_table_or_a_roof_or_in_a_railing():
    scene, _ = scene_with(depth(EYE), focal=EYE.focal)
    assert not can_stand(scene, EYE, (-0.3, 0.75, 5.7))
    assert not can_stand(scene, EYE, (-2.7, 0, 7.95))
    high = View(height=40, pitch=30, back=5)
    scene, _ = scene_with(depth(high), focal=high.focal)
    assert not can_stand(scene, high, (0, 12, 45))
    assert worst_height(scene, high, [(0, 12, 45)]) < 0.02


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda z: z * 1000, "in metres"), (lambda z: z / 100, "in metres"), (np.ones_like, "no level ground")],
    ids=["millimetres", "normalised", "flat"],
)
def test_a_pass_that_is_not_in_metres_is_refused(change, message):
    with pytest.raises(PhotoError, match=message):
        plane(scene_with(change(depth(EYE)), focal=EYE.focal)[0])


def test_notes_say_what_the_pass_left_open_or_overruled():
    def notes(**known):
        return " ".join(with_known(EMPTY, scene_with(depth(EYE), **known)[0]).notes)

    assert notes(focal=30, camera_height=1.6, horizon=240) == ""
    assert "focal length was estimated" in notes()
    assert all(text in notes(focal=30, camera_height=3, horizon=100) for text in ("1.60 m", "row 240"))


def test_a_horizon_and_a_camera_height_are_kept_alone_or_together():
    scene = staging.scene()
    estimated = plane(scene)
    scene.know(Known(horizon=200, camera_height=3.4))
    assert plane(scene) == Plane(200, 0.5)
    scene.know(Known(horizon=200))
    assert plane(scene).horizon == 200
    scene.know(Known(camera_height=3.4))
    assert plane(scene).slope == 0.5
    scene.know(Known())
    assert plane(scene) == estimated


def test_a_known_camera_that_looks_down_gives_true_heights_without_a_pass():
    scene = staging.scene()
    scene.know(Known(horizon=AERIAL.horizon, camera_height=AERIAL.height, focal=AERIAL.focal))
    assert worst_height(scene, AERIAL, ON_GROUND) < 0.001
    assert camera(scene).convergence > 15


def test_a_ground_mask_replaces_the_estimated_ground():
    marked = np.zeros((240, 320), bool)
    marked[50:200, :100] = True
    scene = staging.scene()
    scene.know(Known(ground=Mask.of(marked)))
    assert ((map_ground(scene).ground > 0.5) == marked[::2, ::2]).all()


def test_a_known_sun_casts_shadows_and_replaces_one_set_by_hand():
    scene = staging.scene()
    assert not main_light(scene).is_sunny
    scene.know(Known(sun=KnownSun(direction=200, length=1.5)))
    light = light_of(scene)
    assert (light.direction, light.length) == (200, 1.5)
    assert light.strength > 0.3
    assert not with_known(EMPTY.but(light=Light(by_hand=True)), scene).light.by_hand


def test_a_stored_scene_needs_the_pass_no_more_and_a_plane_set_by_hand_stays():
    scene, _ = scene_with(depth(EYE), focal=EYE.focal)
    document = with_known(EMPTY, scene)
    map_ground(scene)
    again = Scene.load(io.BytesIO(scene.dump()), None)
    again.know(document.known, None)
    assert (map_ground(again).heights == map_ground(scene).heights).all()
    by_hand = document.but(plane=Plane(100, 1))
    assert with_known(by_hand, again) == by_hand
    again.know(Known())
    assert with_known(document, again).depth is None
