"""Segment Anything (Kirillov et al., 2023), run on a small grid."""

import threading
from types import MethodType
from typing import Any

import numpy as np
import torch
from transformers import SamModel

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.networks import runtime
from compositor.networks.catalogue import SAM
from compositor.networks.modules import Wrapped

_WINDOW = 224
"""Sides are multiples of the attention window, so that nothing is padded."""


def _middle_rows(_: torch.nn.Module, queries: int, keys: int, table: torch.Tensor) -> torch.Tensor:
    """Relative positions cut from the middle of the trained table. The stock method would stretch the table."""
    return table[torch.arange(queries)[:, None] - torch.arange(keys)[None] + len(table) // 2]


def _embed(encoder: Any, images: torch.Tensor) -> tuple[torch.Tensor]:
    hidden = encoder.patch_embed.projection(runtime.normalised(images)).permute(0, 2, 3, 1)
    hidden = hidden + encoder.pos_embed[:, : hidden.shape[1], : hidden.shape[2]]
    for layer in encoder.layers:
        hidden = layer(hidden)
    return (encoder.neck(hidden),)


class Sam:
    """Embed once with `look_at`, then ask for `masks` many times. Each thread has its own current image."""

    def __init__(self) -> None:
        # The fused attention kernel makes no use of a CPU's bfloat16 instructions.
        self.model = runtime.load(SamModel, SAM, attn_implementation="eager" if runtime.has_bf16() else None)
        for layer in self.model.vision_encoder.layers:
            layer.attn.get_rel_pos = MethodType(_middle_rows, layer.attn)
        self._encode = runtime.Batched(Wrapped(self.model.vision_encoder, _embed), exact=False, largest=1)
        self._positions = self.model.get_image_wide_positional_embeddings()
        self._current = threading.local()

    @property
    def size(self) -> Size:
        """The current image's width and height."""
        return self._current.size

    @property
    def transform(self) -> Transform:
        """From the current image's pixels to those that the encoder saw."""
        return self._current.transform

    @property
    def embedding(self) -> torch.Tensor:
        """The current image's features: (1, 256, rows, columns), at a sixteenth of the encoder's resolution."""
        return self._current.embedding

    def look_at(self, image: Array, longest: int = 672) -> None:
        """Embed an (H, W, 3) uint8 sRGB image, resized to about `longest` pixels."""
        self._current.size = size_of(image)
        width, height = (max(round(side * longest / max(self.size) / _WINDOW), 1) * _WINDOW for side in self.size)
        self._current.transform = Transform.between(self.size, (width, height))
        self._current.embedding = runtime.tensor(self._encode(resize(image, (width, height))[None])[0])

    @torch.inference_mode()
    def propose(self, boxes: Array | None, points: Array | None, labels: Array | None = None) -> tuple[Array, Array]:
        """For P prompts, each a box (P, 4), points (P, N, 2) or both: (P, 3, h, w) logits and SAM's (P, 3) scores.

        The logits span the image at a quarter of the size that it was looked at. A label of 0 puts a point outside.
        """
        rows, columns = self.embedding.shape[-2:]
        scale = np.array(self.transform[:2])
        corners = None if boxes is None else runtime.tensor(boxes * np.tile(scale, 2))[None]
        clicks = inside = None
        if points is not None:
            clicks = runtime.tensor(points * scale)[None]
            inside = runtime.tensor(np.ones(points.shape[:2]) if labels is None else labels)[None].int()
        sparse, dense = self.model.prompt_encoder(clicks, inside, corners, None)
        with runtime.autocast():
            logits, scores = self.model.mask_decoder(
                image_embeddings=self.embedding,
                image_positional_embeddings=self._positions[..., :rows, :columns],
                sparse_prompt_embeddings=sparse,
                dense_prompt_embeddings=dense[..., :rows, :columns],
                multimask_output=True,
            )
        return runtime.array(logits[0]), runtime.array(scores[0])

    def masks(self, box: Box | None, points: Array, labels: Array | None = None) -> Array:
        """SAM's three proposals for a box, if any, and (N, 2) points, as (3, H, W) logits."""
        logits, _ = self.propose(
            boxes=np.array([box]) if box else None,
            points=points[None] if len(points) else None,
            labels=None if labels is None else labels[None],
        )
        return np.stack([resize(proposal, self.size) for proposal in logits[0]])
