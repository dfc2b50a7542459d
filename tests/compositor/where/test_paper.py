import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.geometry import Box
from compositor.networks import runtime, weights
from compositor.networks.box_network import BoxNetwork, RoiSlice
from compositor.where import paper_input
from tests import drawings


def test_every_activation_has_its_shape_in_table_1():
    network = BoxNetwork().eval().requires_grad_(False)
    table = {
        network.trunk[0]: (64, 237, 237),
        network.trunk[1]: (64, 118, 118),
        network.trunk[2]: (128, 59, 59),
        network.trunk[3]: (128, 30, 30),
        network.trunk[4]: (512, 15, 15),
        network.location[0]: (64, 15, 15),
        network.location[1]: (1, 15, 15),
        network.size_maps: (512, 15, 15),
        network.roi: (512, 3, 3),
        network.size_pool: (512,),
        network.size: (225,),
    }
    seen = {}
    for layer in table:
        layer.register_forward_hook(lambda layer, _, output: seen.update({layer: output.shape[1:]}))
    inputs = paper_input.network_input(np.zeros((300, 500, 3), np.uint8), np.zeros((0, 6)))
    assert inputs.shape == (6, 480, 480)
    network.predict(torch.tensor(inputs))
    assert seen == table


def test_the_slice_has_the_standing_point_at_its_bottom_centre():
    maps = torch.arange(1.0, 226).reshape(1, 1, 15, 15).expand(2, -1, -1, -1)
    middle, corner = RoiSlice()(maps, torch.tensor([100, 0]))[:, 0].tolist()
    assert middle == [[70, 71, 72], [85, 86, 87], [100, 101, 102]]
    assert corner == [[0, 0, 0], [0, 0, 0], [0, 1, 2]]


@pytest.mark.parametrize("location", [0, 77, 224])
def test_inference_gives_the_sizes_that_training_would_at_that_location(location):
    network = runtime.restore(BoxNetwork(), weights.PAPER)
    inputs = runtime.tensor(paper_input.network_input(drawings.lawn(400, 400), np.zeros((0, 6))))
    in_training = network(inputs[None], torch.tensor([location]))[1][0].softmax(0)
    assert torch.allclose(network.predict(inputs)[1][location], in_training, atol=1e-4)


@given(st.integers(0, 224), st.integers(0, 224), st.tuples(st.integers(50, 2000), st.integers(50, 2000)))
def test_classes_and_boxes_are_inverse(location, size_class, size):
    assert paper_input.classes(paper_input.box_of(location, size_class, size), size) == (location, size_class)


def test_overlapping_objects_average_their_colours():
    layout = paper_input.layout((40, 10), np.array([[*Box(0, 0, 20, 10), 1, 1], [*Box(10, 0, 30, 10), 3, 1]]))
    first, both, second, neither = layout[5, 5::10].astype(float)
    assert np.abs(both - (first + second) / 2).max() <= 0.5 < np.abs(first - second).max()
    assert not neither.any()


def test_padding_is_the_imagenet_mean():
    square = paper_input.squared(np.zeros((100, 200, 3), np.uint8))
    assert square[[0, 240, 479], 240].tolist() == [[124, 116, 104], [0, 0, 0], [124, 116, 104]]
