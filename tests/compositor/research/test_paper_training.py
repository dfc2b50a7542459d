from types import SimpleNamespace

import numpy as np
import pytest
import torch

from compositor.core.coco import read_split
from compositor.core.geometry import Box
from compositor.networks import runtime
from compositor.networks.weights import Weights
from compositor.research.training import erased, paper
from compositor.research.training.paper_data import Boxes, annotated_objects, augmented


@pytest.fixture
def examples(write_coco, tmp_path):
    photos = [[(1, 40, 100, 50, 120), (3, 200, 100, 80, 40)], [(1, 220, 20, 70, 160)]]
    found = erased.paper_examples(read_split(write_coco("train2017", photos), "train"), tmp_path / "erased")
    erased.erase_all(found)
    return found


@pytest.fixture
def target(tmp_path):
    return Weights(tmp_path / "trained.safetensors", "test")


@pytest.fixture
def batch(examples):
    return torch.utils.data.default_collate([Boxes(examples)[index] for index in (0, 1)])


@pytest.fixture
def trainer(examples):
    torch.manual_seed(0)
    return paper.Trainer(paper.initial_network(Boxes(examples)))


def test_the_box_network_learns_a_tiny_set(trainer, batch):
    for _ in range(15):
        trainer.step(batch)
    inputs, locations, sizes = (tensor.to(runtime.device()) for tensor in batch)
    location_logits, size_logits = trainer.network(inputs.permute(0, 3, 1, 2), locations)
    assert location_logits.argmax(1).tolist() == locations.tolist()
    assert size_logits.argmax(1).tolist() == sizes.argmax(1).tolist()


def test_a_step_whose_scaled_gradients_overflow_is_skipped(trainer, batch):
    """CUDA's path, with a scaler that is turned on for whatever device there is."""
    trainer.scaler = torch.amp.GradScaler(runtime.device().type, init_scale=3e38, backoff_factor=1e-36)
    weight = trainer.network.get_parameter("location.1.weight")
    trainer.step(batch)
    assert not weight.any()
    trainer.step(batch)
    assert weight.any()
    assert weight.isfinite().all()


def test_preparation_resumes_where_it_stopped(examples):
    erased.prepare(examples, lambda _: np.ones((1, 6)))
    erased.prepare(examples, lambda _: pytest.fail("The objects were cached."))
    assert examples[0].objects().shape == (1, 6)


def test_training_resumes_where_it_stopped(examples, tmp_path, target):
    paper.train(examples, tmp_path / "straight", target, epochs=2)
    straight, record = target.read()
    for epochs in (1, 2):
        paper.train(examples, tmp_path / "resumed", target, epochs)
    resumed, resumed_record = target.read()
    assert all(np.allclose(straight[name], value, atol=1e-3) for name, value in resumed.items())
    assert resumed_record["held_out_losses"] == pytest.approx(record["held_out_losses"], abs=1e-3)
    assert record["photos"] == [1, 2]


def test_training_stops_once_the_held_out_loss_stalls_and_keeps_the_best_epoch(examples, tmp_path, target, monkeypatch):
    def run_epoch(trainer, samples, epoch):
        trainer.average.module.get_parameter("location.1.bias").data.fill_(epoch + 1)

    losses = iter([9, 7, 8, 8, 8, 8, 1])
    monkeypatch.setattr(paper, "_run_epoch", run_epoch)
    monkeypatch.setattr(paper.Trainer, "score", lambda *_: next(losses))
    paper.train(examples, tmp_path, target)
    tensors, record = target.read()
    assert record["held_out_losses"] == [9, 7, 8, 8, 8, 8]
    assert record["epochs"] == tensors["location.1.bias"] == 2


def test_photos_are_held_out_whole():
    examples = [SimpleNamespace(photo=SimpleNamespace(id=number // 3)) for number in range(48)]
    learning, held_out = ({example.photo.id for example in part} for part in paper.split(examples))
    assert held_out == {7, 15}
    assert learning == set(range(16)) - held_out


def test_a_layout_shows_all_but_the_erased_person(examples):
    assert annotated_objects(examples[0]).tolist() == [[200, 100, 280, 140, 3, 1]]
    assert annotated_objects(examples[1]).shape == (0, 6)


def test_augmentation_moves_both_images_with_the_box():
    box = Box(150, 130, 200, 220)
    image = np.zeros((360, 480, 3), np.uint8)
    box.crop(image)[:] = 120
    samples = [augmented(image, image, box, np.random.default_rng(seed)) for seed in range(30)]
    for recoloured, layout, moved in samples:
        assert Box.around(layout[..., 0] > 60) == pytest.approx(moved, abs=1.5)
        assert np.array_equal(recoloured.any(-1), layout.any(-1))
        assert layout.max() == 120
    assert {moved.centre[0] > 240 for *_, moved in samples} == {False, True}
    assert np.ptp([moved.height for *_, moved in samples]) > 15
    assert np.ptp([recoloured.max() for recoloured, *_ in samples]) > 30
