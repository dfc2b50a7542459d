"""Every network that composing can need, each loaded when first used."""

from functools import cached_property

import numpy as np
import torch

from compositor.geometry import Array
from compositor.networks import runtime, weights
from compositor.networks.detr import Detr
from compositor.networks.dino import Dino
from compositor.networks.resnet import Resnet
from compositor.networks.sam import Sam
from compositor.where.heads import GroundHead, HeightHead
from compositor.where.paper_network import BoxNetwork


class Networks:
    @cached_property
    def dino(self) -> Dino:
        return Dino()

    @cached_property
    def detr(self) -> Detr:
        return Detr()

    @cached_property
    def resnet(self) -> Resnet:
        return Resnet()

    @cached_property
    def sam(self) -> Sam:
        return Sam()

    @cached_property
    def _ground(self) -> GroundHead:
        return runtime.restore(GroundHead(), weights.GROUND)

    @cached_property
    def _height(self) -> HeightHead:
        return runtime.restore(HeightHead(), weights.HEIGHT)

    @cached_property
    def _paper(self) -> BoxNetwork:
        return runtime.restore(BoxNetwork(), weights.PAPER)

    def surfaces(self, patches: Array) -> Array:
        """(rows, columns, len(SURFACES)) probabilities."""
        return runtime.array(self._ground(runtime.tensor(patches)).softmax(-1))

    def plane(self, patches: Array) -> Array:
        """The horizon's row and the slope of height against row, with rows and heights as fractions of the photo's."""
        return runtime.array(self._height.predict(runtime.tensor(patches)))

    def paper_boxes(self, inputs: Array) -> tuple[Array, Array]:
        """See `BoxNetwork.predict`."""
        with torch.inference_mode():
            locations, sizes = self._paper.predict(runtime.tensor(inputs))
        return runtime.array(locations), runtime.array(sizes)

    def warm_up(self) -> None:
        """Load and run what the default method uses, so that the first photo is as quick as the rest."""
        blank = np.zeros((480, 640, 3), np.uint8)
        patches = self.dino(blank)
        self.surfaces(patches)
        self.plane(patches)
        self.detr(blank)
