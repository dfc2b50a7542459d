"""Every network that a job can need, each loaded when first used."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.networks.catalogue import DETR, DINO, RESNET, fetch
from compositor.networks.detr import Detr
from compositor.networks.dino import Dino
from compositor.networks.graph import Graph, graph
from compositor.networks.resnet import Resnet

if TYPE_CHECKING:
    from compositor.networks.sam import Sam


def prepare() -> None:
    """Download what composing needs, so that a failure is reported before any worker starts."""
    for backbone in (DINO, DETR, RESNET):
        fetch(backbone)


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
    def sam(self) -> "Sam":
        from compositor.networks.sam import Sam

        return Sam()

    @cached_property
    def paper_boxes(self) -> Callable[[Array], list[Array]]:
        """See `BoxNetwork.predict`."""
        from compositor.networks import runtime
        from compositor.networks.box_network import BoxNetwork

        network = runtime.restore(BoxNetwork(), weights.PAPER)
        return lambda inputs: [runtime.array(output) for output in network.predict(runtime.tensor(inputs))]

    @cached_property
    def _ground(self) -> Graph:
        return graph("ground", weights.GROUND.version, exact=True)

    @cached_property
    def _height(self) -> Graph:
        return graph("height", weights.HEIGHT.version, exact=True)

    def surfaces(self, patches: Array) -> Array:
        """(rows, columns, len(SURFACES)) probabilities."""
        return self._ground(patches.astype(np.float32)[None])[0][0]

    def plane(self, patches: Array) -> Array:
        """The horizon's row and the slope of height against row, with rows and heights as fractions of the photo's."""
        return self._height(patches.astype(np.float32)[None])[0][0]

    def warm_up(self) -> None:
        """Load and run what the default method uses, so that the first photo is as quick as the rest."""
        blank = np.zeros((480, 640, 3), np.uint8)
        patches = self.dino(blank)
        self.surfaces(patches)
        self.plane(patches)
        self.detr(blank)
