from itertools import product

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compositor.core.geometry import pixel_grid, resize
from compositor.correspondence.belief import minimise
from compositor.correspondence.matching import MATCHERS, Picture, match
from compositor.correspondence.sift import Described, data_term
from compositor.correspondence.sift_flow import scale_space_flow
from compositor.people.keypoints import transfer
from tests import drawings

seeds = st.integers(0, 2**31)
EVERY_MATCHER = [pytest.param(name, marks=pytest.mark.slow) if name in {"dsp", "ssf"} else name for name in MATCHERS]


def texture(seed, side):
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.random((side // n, side // n, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
        for n in (4, 9)
    ]
    return (np.mean(layers, 0).clip(0, 1) * 255).astype(np.uint8)


@given(seeds, st.integers(1, 40), st.integers(1, 40), st.integers(1, 5))
def test_patchmatch_never_matches_across_labels(seed, width, height, kinds):
    random = np.random.default_rng(seed)
    target, source = (random.integers(0, 256, (*shape, 3), np.uint8) for shape in ((height, width), (width, height)))
    labels = random.integers(0, kinds + 1, (height, width)), random.integers(0, kinds, (width, height))
    found = match("patchmatch", target, source, labels, seed)
    possible = np.isin(labels[0], labels[1])
    x, y = (pixel_grid((width, height)) + found.flow)[possible].T
    assert min(x.min(initial=0), y.min(initial=0)) == 0
    assert (labels[1][y, x] == labels[0][possible]).all()
    assert (found.matched == possible).all()
    assert not found.flow[~possible].any()


@pytest.mark.parametrize("matcher", EVERY_MATCHER)
@settings(max_examples=6)
@given(seeds, st.integers(-9, 9), st.integers(-9, 9), st.booleans())
def test_each_matcher_recovers_a_shift(matcher, seed, dx, dy, labelled):
    whole, shape = texture(seed, 96), np.hypot(*(pixel_grid((96, 96)) - 48).T) < 18
    windows = np.s_[16:80, 16:80], np.s_[16 - dy : 80 - dy, 16 - dx : 80 - dx]
    labels = (shape[windows[0]], shape[windows[1]]) if labelled else None
    flow = match(matcher, whole[windows[0]], whole[windows[1]], labels).flow
    assert (flow[16:-16, 16:-16] == (dx, dy)).all(-1).mean() > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("scale", [0.7, 1.4, 2])
def test_scale_space_flow_recovers_a_scale(scale):
    source = texture(3, 60)
    target = resize(source, (round(60 * scale),) * 2)
    blank = [np.zeros(picture.shape[:2], np.int32) for picture in (target, source)]
    flow, scales = scale_space_flow(target, blank[0], Picture(source, blank[1]).described())
    points = pixel_grid(target.shape[:2])
    assert np.median(scales) == scale
    assert np.median(np.abs(points + flow - ((points + 0.5) / scale - 0.5))) < 1


@pytest.mark.parametrize("matcher", EVERY_MATCHER)
def test_a_label_that_the_source_lacks_is_unmatched_and_spoils_nothing_else(matcher):
    picture, labels = texture(0, 48), np.zeros((48, 48), int)
    labels[20:28, 20:28] = 7
    found = match(matcher, picture, picture, (labels, 0 * labels))
    assert (found.matched == (labels == 0)).all()
    assert (found.warp(picture) == picture * (labels == 0)[..., None]).mean() > 0.97


@pytest.mark.parametrize(("alpha", "beta"), [(1, 255 * 128), (2, 255 * 128**0.5)])
def test_the_data_term_is_equation_2(alpha, beta):
    sift = np.random.default_rng(0).integers(0, 256, (1, 3, 128), np.uint8)
    picture = Described(sift, np.array([[0, 0, 1]], np.int32))
    costs = data_term(picture, picture, np.zeros((1, 2)), np.zeros((1, 2)), (3, 1), alpha)
    assert costs[0, 0] == pytest.approx([0, np.linalg.norm(sift[0, 0].astype(int) - sift[0, 1], alpha), beta])


@given(seeds, st.integers(1, 5), st.sampled_from([(1, 5), (2, 3), (3, 2)]), st.floats(0, 5), st.floats(0.5, 20))
def test_belief_propagation_finds_the_optimum_on_trees(seed, count, window, weight, cap):
    random = np.random.default_rng(seed)
    costs, corners = 10 * random.random((count, *window)), random.integers(-3, 4, (count, 2))
    edges = np.array([(random.integers(node), node) for node in range(1, count)], int).reshape(-1, 2)

    def energy(picks):
        x, y = np.moveaxis(picks - corners, -1, 0)
        apart = np.abs(picks[..., edges[:, 0], :] - picks[..., edges[:, 1], :]).sum(-1)
        return costs[np.arange(count), y, x].sum(-1) + np.minimum(weight * apart, cap).sum(-1)

    every = np.array(list(product(pixel_grid(window[::-1]).reshape(-1, 2), repeat=count))) + corners
    assert energy(minimise(costs, corners, edges, weight, cap, count)) == pytest.approx(energy(every).min(), abs=1e-3)


@pytest.mark.parametrize("matcher", MATCHERS)
@pytest.mark.slow
def test_results_repeat_on_any_number_of_threads(matcher):
    pictures, threads = (texture(1, 72), texture(2, 60)), numba.get_num_threads()
    first = match(matcher, *pictures, seed=5).flow
    numba.set_num_threads(1)
    second = match(matcher, *pictures, seed=5).flow
    numba.set_num_threads(threads)
    assert (first == second).all()


def test_keypoints_follow_the_shape_and_not_the_box():
    donor = drawings.figure()
    narrow = np.pad(donor, [(0, 0), (24, 0), (0, 0)])
    joints = transfer(narrow, [(donor, drawings.KEYPOINTS)])
    assert joints[0][0] == pytest.approx((24 + 30) / 84, abs=0.07)
    assert [seen for *_, seen in joints] == [2 * (seen > 0) for *_, seen in drawings.KEYPOINTS]
