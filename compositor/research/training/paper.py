"""Trains the box network of Tan et al., regularised for a few percent of their data."""

import hashlib
import sys
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, update_bn
from torch.utils.data import DataLoader, default_collate
from tqdm import tqdm

from compositor.core.files import whole_file
from compositor.networks import runtime
from compositor.networks.box_network import BoxNetwork
from compositor.networks.weights import Weights
from compositor.research.training.box_prior import box_row, size_masses
from compositor.research.training.erased import Erased
from compositor.research.training.paper_data import Boxes
from compositor.where import paper_input

# From the authors' settings.
CLIP = 5.0
SIZE_WEIGHT = 2.0
# By eye.
LEARNING_RATE = 1e-3
WEIGHT_DECAY = 0.1
BATCH = 16
AVERAGE_DECAY = 0.98
"""Of the moving average of the weights, at each step. It is the average that is scored and stored."""
HELD_OUT = 8
"""One photo in this many only decides when to stop."""
PATIENCE = 4
"""Training stops after this many epochs with no better held-out loss."""
EPOCHS = 8
"""What the committed weights had. Their held-out loss was still falling."""
_PRIOR_SPREAD = 0.3
"""Smooths the size classes' frequencies, as `size_masses` takes it."""
_FILTER_SIGMA = 1.5
"""Of the first layer's Gaussians, in pixels."""


class Trainer:
    """The network, and all that changes as it learns."""

    def __init__(self, network: BoxNetwork, learning_rate: float = LEARNING_RATE) -> None:
        self.network = network.to(runtime.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(AVERAGE_DECAY), use_buffers=True)
        self.optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
        # Small gradients underflow in CUDA's float16. A CPU's bfloat16 has the range of float32.
        self.scaler = torch.amp.GradScaler(runtime.device().type, enabled=runtime.device().type == "cuda")

    def step(self, batch: Sequence[torch.Tensor]) -> float:
        """One update on a batch of `Boxes`. Returns the loss."""
        self.network.train()
        self.network.trunk[0].eval()  # The first layer is fixed, and so are its statistics.
        location_loss, size_loss = _losses(self.network, batch)
        loss = location_loss + SIZE_WEIGHT * size_loss
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), CLIP)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.average.update_parameters(self.network)
        return loss.item()

    @torch.no_grad()
    def score(self, samples: Boxes) -> float:
        """The averaged network's mean cross-entropy of location plus that of size, in nats."""
        self.average.eval()
        losses = (len(batch[0]) * sum(_losses(self.average, batch)) for batch in DataLoader(samples, BATCH))
        return float(sum(losses)) / len(samples)

    def state_dict(self) -> dict[str, dict]:
        return {name: part.state_dict() for name, part in vars(self).items()}

    def load_state_dict(self, state: dict[str, dict]) -> None:
        for name, part in vars(self).items():
            part.load_state_dict(state[name])


def _losses(network: torch.nn.Module, batch: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean cross-entropies of location and of size."""
    inputs, locations, sizes = (tensor.to(runtime.device()) for tensor in batch)
    with runtime.autocast():
        location_logits, size_logits = network(inputs.permute(0, 3, 1, 2), locations)
        return functional.cross_entropy(location_logits, locations), functional.cross_entropy(size_logits, sizes)


def initial_network(samples: Boxes) -> BoxNetwork:
    """A network whose first layer is fixed, and which predicts the samples' frequencies of sizes whatever it sees.

    Learning the first layer would take more time than all of the others together.
    """
    network = BoxNetwork()
    first = network.trunk[0].requires_grad_(False)
    first.get_parameter("0.0.weight").copy_(_smooth_filters())
    torch.nn.init.normal_(first.get_parameter("0.1.bias"), std=0.5)
    spaced = range(0, len(samples), max(len(samples) // BATCH, 1))
    inputs, _, _ = default_collate([samples[index] for index in spaced])
    update_bn([inputs.permute(0, 3, 1, 2)], first)

    rows = np.array([box_row(example.person.box, example.photo.size) for example in samples.examples])
    frequencies = size_masses(rows, _PRIOR_SPREAD).mean(0)
    with torch.no_grad():
        network.get_parameter("size.2.bias").copy_(torch.tensor(np.log(frequencies + 1e-5)))
        network.get_parameter("size.2.weight").zero_()
        network.get_parameter("location.1.weight").zero_()
    return network


def _smooth_filters() -> torch.Tensor:
    """(64, 6, 7, 7): for each input image, 16 Gaussians and 16 oriented derivatives of one, in random colours."""
    y, x = torch.meshgrid(torch.arange(-3.0, 4), torch.arange(-3.0, 4), indexing="ij")
    gaussian = torch.exp(-(x**2 + y**2) / (2 * _FILTER_SIGMA**2))
    angles = torch.arange(16)[:, None, None] * torch.pi / 16
    shapes = torch.cat([gaussian.expand(16, 7, 7), gaussian * (x * angles.cos() + y * angles.sin())])
    colours = torch.block_diag(torch.randn(32, 3), torch.randn(32, 3))
    return colours[:, :, None, None] * shapes.repeat(2, 1, 1)[:, None] / gaussian.sum()


def split(examples: Sequence[Erased]) -> tuple[list[Erased], list[Erased]]:
    """Those to learn from, and those of the held-out photos. With too few photos to spare one, both are all."""
    spared = set(sorted({example.photo.id for example in examples})[HELD_OUT - 1 :: HELD_OUT])
    learning = [example for example in examples if example.photo.id not in spared]
    return learning, [example for example in examples if example.photo.id in spared] or learning


def train(examples: list[Erased], checkpoints: Path, weights: Weights, epochs: int = EPOCHS) -> None:
    """Train on examples that `erase_all` has cached, and store the epoch with the least held-out loss.

    A run on the same examples resumes from its last finished epoch.
    """
    torch.manual_seed(0)
    learning, held_out = map(Boxes, split(examples))
    trainer = Trainer(initial_network(learning))
    best = deepcopy(trainer.average.module)
    scores: list[float] = []
    names = " ".join(example.image_path.name for example in examples)
    checkpoint = checkpoints / f"box-network-{hashlib.sha256(names.encode()).hexdigest()[:12]}.pt"
    if checkpoint.exists():
        trainer_state, best_state, scores = torch.load(checkpoint, runtime.device())
        trainer.load_state_dict(trainer_state)
        best.load_state_dict(best_state)

    while len(scores) < epochs and not _has_stalled(scores):
        _run_epoch(trainer, learning, len(scores))
        scores.append(trainer.score(held_out))
        tqdm.write(f"Epoch {len(scores)}: held-out loss {scores[-1]:.3f}", sys.stderr)
        if scores[-1] == min(scores):
            best = deepcopy(trainer.average.module)
        with whole_file(checkpoint) as file:
            torch.save((trainer.state_dict(), best.state_dict(), scores), file)

    photos = {example.photo.id for example in examples}
    boxes = [[round(edge, 3) for edge in paper_input.in_unit_square(e.person.box, e.photo.size)] for e in examples]
    runtime.store(best, weights, photos, boxes=boxes, epochs=int(np.argmin(scores)) + 1, held_out_losses=scores)


def _has_stalled(scores: list[float]) -> bool:
    return len(scores) > PATIENCE and min(scores[-PATIENCE:]) > min(scores)


def _run_epoch(trainer: Trainer, samples: Boxes, epoch: int) -> None:
    """The order, the augmentation and the dropout depend on `epoch` alone, so that a resumed run repeats them."""
    torch.manual_seed(epoch)
    samples.epoch = epoch
    readers = torch.get_num_threads() // 2 if runtime.device().type == "cuda" else 0
    batches = DataLoader(samples, BATCH, shuffle=True, drop_last=len(samples) > BATCH, num_workers=readers)
    with tqdm(batches, f"Epoch {epoch + 1}", leave=False) as progress:
        for batch in progress:
            progress.set_postfix(loss=f"{trainer.step(batch):.2f}", refresh=False)
