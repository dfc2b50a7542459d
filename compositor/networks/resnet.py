"""ResNet-50 (He et al., 2016), up to its mean-pooling layer."""

import torch
from transformers import ResNetModel

from compositor.geometry import Array, resize
from compositor.networks import runtime
from compositor.networks.catalogue import RESNET


class Resnet:
    def __init__(self) -> None:
        self.model = runtime.load(ResNetModel, RESNET)

    @torch.inference_mode()
    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB, squeezed to 224 × 224: (2048,) features."""
        return runtime.array(self.model(runtime.batch(resize(image, (224, 224)))).pooler_output.flatten())
