"""ResNet-50 (He et al., 2016), up to its mean-pooling layer."""

from compositor.core.geometry import Array, resize
from compositor.networks.catalogue import RESNET
from compositor.networks.graph import graph


class Resnet:
    def __init__(self) -> None:
        self.graph = graph("resnet", RESNET.revision[:12])

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB, squeezed to 224 × 224: (2048,) features."""
        return self.graph(resize(image, (224, 224))[None])[0].ravel()
