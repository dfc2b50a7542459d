import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.coco import read_split
from compositor.networks import runtime
from compositor.networks.classes import SCENE_OUTPUTS, TRAITS
from compositor.networks.scene_network import Outputs, SceneNetwork
from compositor.networks.weights import Weights
from compositor.research.scenes import rendered, rooms
from compositor.research.scenes.pinhole import Pinhole
from compositor.research.scenes.textures import Textures
from compositor.research.training import scene
from compositor.research.training.features import Features


def test_the_names_of_the_outputs_are_in_their_order():
    assert Outputs._fields == SCENE_OUTPUTS


@given(st.floats(0.1, 0.5), st.floats(-0.1, 0.1))
def test_a_floors_depths_give_back_the_camera(pitch, roll):
    down = -Pinhole((640, 480), 519, pitch, roll).rays()[..., 1]
    found = rooms._camera_from_floor(1 / down.clip(0.1), down > 0.1)
    assert (found.pitch, found.roll) == pytest.approx((pitch, roll), abs=1e-3)


@pytest.mark.parametrize("seed", [0, 5])
def test_a_rendered_scenes_labels_agree_with_each_other_and_with_its_pixels(seed):
    pixels, labels = rendered.render(Textures(), seed)
    rows, heights, _ = labels.rulers.T
    slope, intercept = np.polyfit(rows, np.exp(heights), 1)
    assert -intercept / slope == pytest.approx(labels.horizon, abs=0.06)
    shade, brightness = labels.traits[..., TRAITS.index("shade")], labels.share(pixels.mean(-1))
    assert brightness[shade > 0.9].mean() < 0.85 * brightness[shade < 0.1].mean()


@pytest.mark.slow
def test_the_scene_network_learns_from_real_people_and_its_weights_load(write_coco, tmp_path):
    photos = read_split(write_coco("train2017", [[(1, 40, 100, 50, 120)], [(1, 220, 20, 70, 160)]]), "train")
    features, target = Features(tmp_path / "features"), Weights(tmp_path / "scene.safetensors", "test")
    runtime.store(scene.fit(scene.gather(photos, None, features), epochs=40), target, set())
    found = Outputs(*runtime.restore(SceneNetwork(), target).predict(runtime.tensor(features.of(photos[0]))[None]))
    assert math.exp(found.log_slope) * (220 / 240 - float(found.horizon)) == pytest.approx(120 / 240, rel=0.2)
