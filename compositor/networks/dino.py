"""Frozen DINOv2 (Oquab et al., 2023), as a grid of patch features."""

import torch
from transformers import Dinov2Model

from compositor.geometry import Array, resize, size_of, size_with_area
from compositor.networks import runtime
from compositor.networks.catalogue import DINO

PATCH = 14
AREA = 504 * 378
"""Every photo is resized to about this many pixels: 36 × 27 patches at 4:3."""


class Dino:
    def __init__(self) -> None:
        self.model = runtime.load(Dinov2Model, DINO)

    @torch.inference_mode()
    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: patches (rows, columns, 384) that span the image."""
        width, height = size_with_area(size_of(image), AREA, PATCH)
        tokens = runtime.array(self.model(runtime.batch(resize(image, (width, height)))).last_hidden_state[0])
        return tokens[1:].reshape(height // PATCH, width // PATCH, -1)
