"""Segment Anything 2.1 (Ravi et al., 2024), run on a small grid."""

import re
import threading
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import Sam2Model

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.networks import runtime, weights
from compositor.networks.catalogue import SAM
from compositor.networks.graph import graph
from compositor.networks.loading import loaded_once

_WINDOW = 224
"""Sides are multiples of the attention window, so that nothing is padded."""
_FEWEST_WINDOWS = 2
"""Along each side. With one, masks are much worse."""
_TUNED = re.compile(r"mask_tokens|hypernetworks_mlps\.1|upscale|cross_attn|norm")
"""The decoder's parameters that are tuned on people. Of its three masks, only the first is."""


class Look(NamedTuple):
    """An image, as the encoder saw it."""

    size: Size
    transform: Transform
    """From the image's pixels to the encoder's."""
    features: list[torch.Tensor]
    """(1, channels, rows, columns), at a quarter, an eighth and a sixteenth of the encoder's resolution."""


def tuned_part(decoder: torch.nn.Module) -> torch.nn.ParameterList:
    """The parameters of a decoder that `weights.OUTLINER` holds. Changing them changes the decoder."""
    return torch.nn.ParameterList(value for name, value in sorted(decoder.named_parameters()) if _TUNED.search(name))


class Sam:
    """Embed once with `look_at`, then ask for `masks` many times. Each thread has its own current image."""

    def __init__(self) -> None:
        self._encode = graph("sam", SAM.revision[:12])
        model = runtime.load(Sam2Model, SAM)
        self.decoder = model.mask_decoder
        self._prompt_encoder = model.prompt_encoder
        self._positions = model.get_image_wide_positional_embeddings()
        self._thread = threading.local()

    @property
    def current(self) -> Look:
        return self._thread.look

    def look_at(self, image: Array, longest: int = 672) -> None:
        """Embed an (H, W, 3) uint8 sRGB image, resized to about `longest` pixels."""
        size = size_of(image)
        width, height = (max(round(side * longest / max(size) / _WINDOW), _FEWEST_WINDOWS) * _WINDOW for side in size)
        features = [runtime.tensor(level) for level in self._encode(resize(image, (width, height))[None])]
        self._thread.look = Look(size, Transform.between(size, (width, height)), features)

    @torch.inference_mode()
    def propose(self, boxes: Array | None, points: Array | None, labels: Array | None = None) -> tuple[Array, Array]:
        """For P prompts, each a box (P, 4), points (P, N, 2) or both: (P, 3, h, w) logits and SAM's (P, 3) scores.

        The logits span the image at a quarter of the size that it was looked at. A label of 0 puts a point outside.
        """
        with runtime.autocast():
            logits, scores = self.decode(self.decoder, self.current, boxes, points, labels)
        return runtime.array(logits), runtime.array(scores)

    def masks(self, box: Box | None, points: Array, labels: Array | None = None) -> Array:
        """SAM's three proposals for a box, if any, and (N, 2) points, as (3, H, W) logits."""
        logits, _ = self.propose(
            boxes=np.array([box]) if box else None,
            points=points[None] if len(points) else None,
            labels=None if labels is None else labels[None],
        )
        return np.stack([resize(proposal, self.current.size) for proposal in logits[0]])

    @torch.inference_mode()
    def person(self, box: Box) -> Array:
        """The (H, W) logits of the person in a box, by our tuned decoder."""
        with runtime.autocast():
            logits, _ = self.decode(self._person_decoder, self.current, np.array([box]))
        return resize(runtime.array(logits[0, 0]), self.current.size)

    @loaded_once
    def _person_decoder(self) -> torch.nn.Module:
        decoder = deepcopy(self.decoder)
        runtime.restore(tuned_part(decoder), weights.OUTLINER)
        return decoder

    def decode(
        self, decoder: Any, look: Look, boxes: Array | None, points: Array | None = None, labels: Array | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """What `propose` gives, as tensors, from any decoder and look."""
        *finer, coarse = look.features
        rows, columns = coarse.shape[-2:]
        scale = np.array(look.transform[:2])
        corners = None if boxes is None else runtime.tensor(boxes * np.tile(scale, 2))[None]
        clicks = inside = None
        if points is not None:
            clicks = runtime.tensor(points * scale)[None]
            inside = runtime.tensor(np.ones(points.shape[:2]) if labels is None else labels)[None].int()
        sparse, dense = self._prompt_encoder(clicks, inside, corners, None)
        logits, scores, *_ = decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self._positions[..., :rows, :columns],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :rows, :columns],
            multimask_output=True,
            high_resolution_features=finer,
        )
        return logits[0], scores[0]
