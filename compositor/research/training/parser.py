"""Trains the parser of skin, hair and clothes, and measures the colours that real clothes have."""

import cv2
import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import nn
from torch.nn import functional
from tqdm import tqdm, trange

from compositor.core.geometry import Array, resize, size_of
from compositor.core.outfit import GARMENTS, GRID, Part
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.people import parsing
from compositor.render.clothes import colour_of
from compositor.research.clothing import Clothing, Dressed

_VIEWS = 3
"""Of each person. The set is sharp and mostly light-skinned, and a pool is neither, so most views are changed."""
_NARROW = 64
_HIDDEN = 128
_BATCH = 16
_OUTSIDE = 255
_PART_WEIGHTS = (1, 2, 1.5, 1, 1)
_PALETTE = {"upper": 32, "lower": 16}
"""How many colours each garment's measurements are clustered into."""


class Head(nn.Module):
    """`parsing.logits`, for training."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(features, _NARROW)
        self.join = nn.Conv2d(_NARROW, _HIDDEN, 3, padding=1)
        self.out = nn.Linear(_HIDDEN, parsing.CELLS**2 * len(Part), bias=False)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """From (N, rows, columns, features) to (N, rows, columns, cells of a patch × parts)."""
        narrow = self.narrow(functional.dropout(patches, 0.1, self.training)).relu()
        return self.out(self.join(narrow.permute(0, 3, 1, 2)).relu().permute(0, 2, 3, 1))

    def tensors(self) -> dict[str, Array]:
        found = {
            "narrow": self.narrow.weight.T,
            "narrow_bias": self.narrow.bias,
            "join": self.join.weight.permute(2, 3, 1, 0).flatten(0, 2),
            "join_bias": self.join.get_parameter("bias"),
            "out": self.out.weight.T,
        }
        return {name: tensor.detach().numpy() for name, tensor in found.items()}


def train(clothing: Clothing, weights: Weights, epochs: int = 10) -> None:
    """Write the parser and the palettes to `weights`."""
    networks = Networks()
    random = np.random.default_rng(0)
    features, truths = [], []
    worn: dict[str, list[Array]] = {name: [] for name in GARMENTS}
    for number in tqdm(clothing.train, "Describing people"):
        person = clothing.read(number)
        for name, part in GARMENTS.items():
            if (colour := colour_of(person.rgba, _on_grid(person.labels), part)) is not None:
                worn[name].append(colour)
        for view in [person, *(_varied(person, random) for _ in range(_VIEWS - 1))]:
            features.append(parsing.patches(networks, view.rgba).astype(np.float16))
            truths.append(_on_grid(np.where(view.rgba[..., 3] > 127, view.labels, np.uint8(_OUTSIDE))))
    tensors = fit(np.array(features), np.array(truths), epochs)
    for name, colours in worn.items():
        tensors[f"{name}_colours"], tensors[f"{name}_shares"] = _palette(np.array(colours), _PALETTE[name])
    weights.write(tensors, set(), people=len(clothing.train), data="Clothing Co-Parsing")


def fit(features: Array, truths: Array, epochs: int) -> dict[str, Array]:
    """The parser's tensors, from (N, 28, 14, F) patches and (N, 196, 98) parts, which are 255 off the person."""
    torch.manual_seed(0)
    head = Head(features.shape[-1])
    columns, rows = parsing.PATCHES
    by_patch = torch.tensor(truths).view(-1, rows, parsing.CELLS, columns, parsing.CELLS).transpose(2, 3)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, epochs * -(-len(features) // _BATCH))
    for _ in trange(epochs, desc="Training"):
        for batch in torch.randperm(len(features)).split(_BATCH):
            scores = head(torch.tensor(features[batch.numpy()]).float()).reshape(-1, len(Part))
            true = by_patch[batch].flatten().long()
            seen = true != _OUTSIDE
            optimizer.zero_grad()
            functional.cross_entropy(scores[seen], true[seen], torch.tensor(_PART_WEIGHTS)).backward()
            optimizer.step()
            schedule.step()
    return head.tensors()


def with_skin_tone(person: Dressed, gain: float) -> Dressed:
    """The person with darker skin, for a `gain` under 1. Red falls least, as it does with more melanin."""
    rgba = person.rgba.copy()
    skin = person.labels == Part.SKIN
    rgba[skin, :3] = rgba[skin, :3] * gain ** np.array([0.85, 1.05, 1.15])
    return Dressed(rgba, person.labels)


def at_height(person: Dressed, height: int, quality: int) -> Dressed:
    """The person as a small JPEG would show them."""
    size = (max(round(person.rgba.shape[1] * height / len(person.rgba)), 1), height)
    rgba = resize(person.rgba, size)
    rgba[..., :3] = cv2.imdecode(cv2.imencode(".jpg", rgba[..., :3], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
    return Dressed(rgba, cv2.resize(person.labels, size, interpolation=cv2.INTER_NEAREST_EXACT))


def _varied(person: Dressed, random: np.random.Generator) -> Dressed:
    """With another skin tone, exposure, width and resolution, and perhaps mirrored."""
    if random.random() < 0.5:
        person = with_skin_tone(person, random.uniform(0.3, 0.9))
    left, right = (random.random(2) ** 3 * 0.5 * size_of(person.rgba)[0]).astype(int)
    step = random.choice([-1, 1])
    rgba = np.pad(person.rgba, ((0, 0), (left, right), (0, 0)), "edge")
    rgba[..., 3] = np.pad(person.rgba[..., 3], ((0, 0), (left, right)))
    rgba[..., :3] = (rgba[..., :3] * random.uniform(0.6, 1.15) * random.uniform(0.92, 1.08, 3)).clip(0, 255)
    labels = np.pad(person.labels, ((0, 0), (left, right)))
    turned = Dressed(np.ascontiguousarray(rgba[:, ::step]), np.ascontiguousarray(labels[:, ::step]))
    return at_height(turned, round(np.exp(random.uniform(np.log(70), np.log(350)))), int(random.integers(60, 95)))


def _on_grid(labels: Array) -> Array:
    return cv2.resize(labels, GRID, interpolation=cv2.INTER_NEAREST_EXACT)


def _palette(colours: Array, count: int) -> tuple[Array, Array]:
    """(count, 3) cluster centres of (N, 3) colours, and the share of the colours in each."""
    centres, nearest = kmeans2(colours, min(count, len(colours)), 30, minit="++", seed=0)
    return centres, (np.bincount(nearest, minlength=len(centres)) / len(colours)).astype(np.float32)
