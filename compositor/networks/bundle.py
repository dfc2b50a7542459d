"""Every network that a job can need, each loaded when first used."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from compositor.core.geometry import Array, Size, size_of
from compositor.networks import presence, weights
from compositor.networks.catalogue import BACKBONES, fetch
from compositor.networks.classes import SCENE_OUTPUTS
from compositor.networks.detr import BridgedDetr, Detr
from compositor.networks.dino import Dino
from compositor.networks.graph import Graph, graph
from compositor.networks.loading import loaded_once
from compositor.networks.resnet import Resnet
from compositor.networks.sam import Sam

if TYPE_CHECKING:
    from compositor.networks.siglip import Siglip


def prepare() -> None:
    """Download the networks that pictures and imports need, so that no job has to. Raises `DownloadError`."""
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
    def bridged_detr(self) -> BridgedDetr:
        return BridgedDetr()

    @loaded_once
    def resnet(self) -> Resnet:
        return Resnet()

    @loaded_once
    def sam(self) -> Sam:
        return Sam()

    @loaded_once
    def siglip(self) -> "Siglip":
        from compositor.networks.siglip import Siglip

        return Siglip()

    @loaded_once
    def paper_boxes(self) -> Callable[[Array], list[Array]]:
        """See `BoxNetwork.predict`."""
        from compositor.networks import runtime
        from compositor.networks.box_network import BoxNetwork

        network = runtime.restore(BoxNetwork(), weights.PAPER)
        return lambda inputs: [runtime.array(output) for output in network.predict(runtime.tensor(inputs))]

    @loaded_once
    def _scene(self) -> Graph:
        return graph("scene", weights.SCENE.version, exact=True)

    def scene(self, patches: Array) -> dict[str, Array]:
        """For DINOv2's (rows, columns, 384) patches: what `SceneNetwork.predict` gives, by name."""
        outputs = self._scene(patches.astype(np.float32)[None])
        return {name: output[0] for name, output in zip(SCENE_OUTPUTS, outputs, strict=True)}

    def surfaces(self, patches: Array) -> Array:
        """Of those, the probabilities of SURFACES alone."""
        return self.scene(patches)["surfaces"]

    def landmarks(self, patches: Array, size: Size) -> Array:
        """What `BridgedDetr` finds; or nothing, sooner, if the patches show none of `analysis.objects.LANDMARKS`."""
        if presence.scores(patches).max() <= 0:
            return np.empty((0, 6), np.float32)
        return self.bridged_detr(patches, size)

    def warm_up(self) -> None:
        """Load and run what the default method and most edits use, so that the first photo is as quick as the rest."""
        blank = np.zeros((480, 640, 3), np.uint8)
        patches = self.dino(blank)
        self.scene(patches)
        self.bridged_detr(patches, size_of(blank))
        self.detr(blank)
