"""Trains the box network as Tan et al. did."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from compositor.core.files import write_whole
from compositor.core.geometry import Array, Transform
from compositor.networks import runtime
from compositor.networks.box_network import BoxNetwork
from compositor.networks.weights import Weights
from compositor.research.training.erased import Erased
from compositor.where import paper_input

LEARNING_RATE = 1e-4
BATCH = 32
EPOCHS = 20
CLIP = 5.0
SIZE_WEIGHT = 2.0


class Boxes(Dataset):
    """Each example and its mirror image, read from the cache when asked for."""

    def __init__(self, examples: Sequence[Erased]) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return 2 * len(self.examples)

    def __getitem__(self, index: int) -> tuple[Array, int, int]:
        mirrored, position = divmod(index, len(self.examples))
        example = self.examples[position]
        inputs = paper_input.network_input(example.pixels(), example.objects())
        box, size = example.person.box, example.photo.size
        if mirrored:
            inputs, box = inputs[..., ::-1].copy(), Transform(-1, 1, size[0]).box(box)
        return inputs, *paper_input.classes(box, size)


def step(network: BoxNetwork, optimizer: torch.optim.Optimizer, batch: Sequence[torch.Tensor]) -> float:
    """One update on a batch of inputs, location classes and size classes. Returns the loss."""
    inputs, locations, sizes = (tensor.to(runtime.device()) for tensor in batch)
    with runtime.autocast():
        where, how_big = network(inputs.contiguous(memory_format=torch.channels_last), locations)
        loss = functional.cross_entropy(where, locations) + SIZE_WEIGHT * functional.cross_entropy(how_big, sizes)
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), CLIP)
    optimizer.step()
    return loss.item()


def train(examples: list[Erased], checkpoints: Path, weights: Weights, epochs: int = EPOCHS) -> None:
    """Train on prepared examples. A run on the same examples resumes from its last finished epoch."""
    torch.manual_seed(0)
    network = BoxNetwork().to(runtime.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    names = " ".join(example.image_path.name for example in examples)
    checkpoint = checkpoints / f"paper-{hashlib.sha256(names.encode()).hexdigest()[:12]}.pt"
    done = 0
    if checkpoint.exists():
        network_state, optimizer_state, done = torch.load(checkpoint, runtime.device())
        network.load_state_dict(network_state)
        optimizer.load_state_dict(optimizer_state)
    readers = torch.get_num_threads() // 2 if runtime.device().type == "cuda" else 0
    for epoch in range(done, epochs):
        order = torch.Generator().manual_seed(epoch)
        batches = DataLoader(Boxes(examples), BATCH, shuffle=True, generator=order, num_workers=readers)
        with tqdm(batches, f"Epoch {epoch + 1} of {epochs}") as progress:
            for batch in progress:
                progress.set_postfix(loss=f"{step(network, optimizer, batch):.2f}", refresh=False)
        state = io.BytesIO()
        torch.save((network.state_dict(), optimizer.state_dict(), epoch + 1), state)
        write_whole(checkpoint, state.getvalue())
    photos = {example.photo.id for example in examples}
    boxes = [[round(edge, 3) for edge in paper_input.in_unit_square(e.person.box, e.photo.size)] for e in examples]
    runtime.store(network, weights, photos, boxes=boxes, epochs=max(done, epochs))
