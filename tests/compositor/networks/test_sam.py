import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from compositor.core.geometry import Box
from compositor.networks import runtime
from compositor.networks.devices import gpus
from compositor.networks.sam_decoder import SamDecoder
from tests import drawings


@pytest.mark.slow
def test_another_threads_image_does_not_replace_this_ones(networks):
    sam = networks.sam
    sam.look_at(drawings.lawn(200, 160), 224)
    before = sam.masks(Box(40, 40, 120, 140), np.empty((0, 2)))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(sam.look_at, drawings.lawn(90, 120), 224).result()
    assert np.array_equal(sam.masks(Box(40, 40, 120, 140), np.empty((0, 2))), before)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "has_boxes", "clicks"), [(1, True, 0), (3, False, 1), (2, True, 4)])
def test_the_decoder_is_the_same_in_pytorch_for_any_prompts(networks, count, has_boxes, clicks):
    random = np.random.default_rng(0)
    boxes = np.array([40, 40, 120, 140]) + random.uniform(0, 9, (count, 4)) if has_boxes else None
    points = random.uniform(40, 120, (count, clicks, 2)) if clicks else None
    networks.sam.look_at(drawings.lawn(160, 240))
    logits, scores = networks.sam.propose(boxes, points)
    in_torch = runtime.Batched(SamDecoder(), exact=True, largest=1)(*networks.sam.current.inputs(boxes, points))
    assert logits.shape == (count, 3, 168, 112)
    np.testing.assert_allclose(logits, in_torch[0][0], atol=0.02)
    np.testing.assert_allclose(scores, in_torch[1][0], atol=0.02)


@pytest.mark.slow
@pytest.mark.skipif(gpus() > 0, reason="CUDA runs through PyTorch.")
def test_cutting_out_needs_no_pytorch_once_the_graphs_are_made(walker):
    program = "import sys, passerby; print(len(passerby.cutout(sys.argv[1])) > 0, 'torch' in sys.modules)"
    outputs = [subprocess.check_output([sys.executable, "-c", program, walker[0]], text=True) for _ in range(2)]
    assert outputs[1] == "True False\n"
