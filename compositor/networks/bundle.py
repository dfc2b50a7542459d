"""Every network that a job can need, each loaded when first used."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.networks.catalogue import BACKBONES, fetch
from compositor.networks.detr import Detr
from compositor.networks.dino import Dino
from compositor.networks.graph import Graph, graph
from compositor.networks.loading import loaded_once
from compositor.networks.resnet import Resnet

if TYPE_CHECKING:
    from compositor.networks.sam import Sam


def prepare() -> None:
    """Download every pretrained network, so that no job has to. Raises `DownloadError`."""
    for backbone in BACKBONES:
        fetch(backbone)


class Networks:
    """Threads may share one instance."""

    @loaded_once
    def dino(self) -> Dino:
        return Dino()

    @loaded_once
    def detr(self) -> Detr:
        return Detr()

    @loaded_once
    def resnet(self) -> Resnet:
        return Resnet()

    @loaded_once
    def sam(self) -> "Sam":
        from compositor.networks.sam import Sam

        return Sam()

    @loaded_once
    def paper_boxes(self) -> Callable[[Array], list[Array]]:
        """See `BoxNetwork.predict`."""
        from compositor.networks import runtime
        from compositor.networks.box_network import BoxNetwork

        network = runtime.restore(BoxNetwork(), weights.PAPER)
        return lambda inputs: [runtime.array(output) for output in network.predict(runtime.tensor(inputs))]

    @loaded_once
    def _ground(self) -> Graph:
        return graph("ground", weights.GROUND.version, exact=True)

    @loaded_once
    def _height(self) -> Graph:
        return graph("height", weights.HEIGHT.version, exact=True)

    def surfaces(self, patches: Array) -> Array:
        """For DINOv2's (rows, columns, 384) patches: (rows, columns, len(SURFACES)) probabilities."""
        return self._ground(patches.astype(np.float32)[None])[0][0]

    def plane(self, patches: Array) -> Array:
        """For the same patches: the horizon's row as a fraction of the photo, and the slope of height against row."""
        return self._height(patches.astype(np.float32)[None])[0][0]

    def warm_up(self) -> None:
        """Load and run what the default method uses, so that the first photo is as quick as the rest."""
        blank = np.zeros((480, 640, 3), np.uint8)
        patches = self.dino(blank)
        self.surfaces(patches)
        self.plane(patches)
        self.detr(blank)
