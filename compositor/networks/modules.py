"""The PyTorch side of each graph: a module that takes (N, H, W, C) batches, and an example of each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import DetrForObjectDetection, Dinov2Model, ResNetModel, Sam2Model

from compositor.networks import eight_bit, runtime, weights
from compositor.networks.bridge_network import BridgeNetwork
from compositor.networks.catalogue import DETR, DINO, MOST_PATCHES, RESNET, SAM, Backbone
from compositor.networks.sam_decoder import SamDecoder
from compositor.networks.scene_network import FEATURES, SceneNetwork

Built = tuple[nn.Module, *tuple[torch.Tensor, ...]]
_IMAGES = torch.zeros(2, 252, 336, 3, dtype=torch.uint8)


class Wrapped(nn.Module):
    """A module whose forward pass is `run(inner, batch)`."""

    def __init__(self, inner: nn.Module, run: Callable[[Any, torch.Tensor], tuple[torch.Tensor, ...]]) -> None:
        super().__init__()
        self.inner = inner
        self.run = run

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.run(self.inner, batch)


def _backbone(architecture: Any, backbone: Backbone, *outputs: str) -> Built:
    def run(model: Any, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = model(runtime.normalised(images))
        return tuple(result[name] for name in outputs)

    return Wrapped(runtime.load(architecture, backbone), run).eval(), _IMAGES


def _padded_dino() -> Built:
    """DINOv2 for one photo, with its tokens padded to a fixed count, for which OpenVINO runs it a sixth faster."""
    count = 1 + MOST_PATCHES

    def run(model: Any, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        tokens = model.embeddings(runtime.normalised(images))
        hidden = functional.pad(tokens, (0, 0, 0, count))[:, :count].reshape(1, count, FEATURES)
        ignored = functional.pad(torch.zeros_like(tokens[..., 0]), (0, count), value=-1e4)
        for layer in model.encoder.layer:
            hidden = layer(hidden, ignored[:, :count].reshape(1, 1, 1, count))
        return (model.layernorm(hidden),)

    return Wrapped(runtime.load(Dinov2Model, DINO), run).eval(), _IMAGES[:1]


def _detr_features() -> Built:
    """What DETR's ResNet gives its transformer: (N, 256, rows, columns), with a cell for each 32 × 32 pixels."""

    def run(model: Any, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        planes = runtime.normalised(images)
        features, _ = model.backbone(planes, torch.ones_like(planes[:, 0]))[-1]
        return (model.input_projection(features),)

    return Wrapped(runtime.load(DetrForObjectDetection, DETR).model, run).eval(), _IMAGES


class _Given(nn.Module):
    """In the place of DETR's ResNet, it passes on features that were made elsewhere."""

    def forward(self, features: torch.Tensor, mask: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
        return [(features, mask.bool())]


def _detr_transformer() -> nn.Module:
    """DETR without its ResNet. It takes what "detr-features" gives."""
    detr = runtime.load(DetrForObjectDetection, DETR)
    detr.model.backbone, detr.model.input_projection = _Given(), nn.Identity()
    return detr


def _bridged_detr() -> Built:
    """DETR's logits and boxes, for DINOv2's patches."""

    def run(parts: Any, patches: torch.Tensor) -> tuple[torch.Tensor, ...]:
        bridge, transformer = parts
        result = transformer(bridge(patches).permute(0, 3, 1, 2))
        return result.logits, result.pred_boxes

    parts = nn.ModuleList([runtime.restore(BridgeNetwork(), weights.BRIDGE), _detr_transformer()])
    return Wrapped(parts, run).eval(), torch.zeros(2, 27, 36, FEATURES)


def _sam() -> Built:
    """SAM's encoder, for sides up to 1,024 pixels: features at a quarter, an eighth and a sixteenth of them."""
    model = runtime.load(Sam2Model, SAM)
    trunk, decoder = model.vision_encoder.backbone, model.mask_decoder
    # A small picture takes the corner of the trained table. The stock method stretches it, which draws worse masks.
    model.register_buffer("positions", trunk._get_pos_embed((256, 256)))

    def run(model: Any, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        hidden = trunk.patch_embed(runtime.normalised(images))
        hidden = hidden + model.positions[:, : hidden.shape[1], : hidden.shape[2]]
        stages = []
        for number, block in enumerate(trunk.blocks):
            hidden = block(hidden)
            if number in trunk.stage_ends:
                stages.append(hidden)
        _, coarse, middle, fine = model.vision_encoder.neck(stages)[0]
        return decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + model.no_memory_embedding.view(1, -1, 1, 1)

    return Wrapped(model, run).eval(), torch.zeros(1, 448, 448, 3, dtype=torch.uint8)


def _sam_decoder(is_tuned: bool) -> Built:
    decoder = SamDecoder()
    if is_tuned:
        runtime.restore(decoder.tuned_part(), weights.OUTLINER)
    fine, middle, coarse = torch.zeros(1, 112, 168, 32), torch.zeros(1, 56, 84, 64), torch.zeros(1, 28, 42, 256)
    return decoder.eval(), fine, middle, coarse, torch.ones(1, 2, 5, 3)


def _scene() -> Built:
    """It takes one photo at a time."""
    network = runtime.restore(SceneNetwork(), weights.SCENE)
    return Wrapped(network, SceneNetwork.predict).eval(), torch.zeros(1, 27, 36, FEATURES)


def _in_eight_bits(name: str) -> Built:
    built = BUILDERS[name]()
    eight_bit.rewrite(built[0], weights.RANGES.read()[0])
    return built


BUILDERS: dict[str, Callable[[], Built]] = {
    "dino": lambda: _backbone(Dinov2Model, DINO, "last_hidden_state"),
    "detr": lambda: _backbone(DetrForObjectDetection, DETR, "logits", "pred_boxes"),
    "resnet": lambda: _backbone(ResNetModel, RESNET, "pooler_output"),
    "detr-features": _detr_features,
    "bridged-detr": _bridged_detr,
    "padded-dino": _padded_dino,
    "sam": _sam,
    "sam-decoder": lambda: _sam_decoder(is_tuned=False),
    "person-decoder": lambda: _sam_decoder(is_tuned=True),
    "scene": _scene,
}
BUILDERS |= {f"{name}-int8": partial(_in_eight_bits, name) for name in BUILDERS}
