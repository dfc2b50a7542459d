"""The pretrained networks that we use, pinned so that stored embeddings stay comparable."""

from typing import NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache

IMAGENET_MEAN = [0.485, 0.456, 0.406]
IMAGENET_STD = [0.229, 0.224, 0.225]
MOST_PATCHES = 36 * 27
"""DINOv2 is given a photo at a size that has this many, or a few less."""
_WEIGHTS = "model.safetensors"


class Backbone(NamedTuple):
    name: str
    revision: str
    megabytes: int


DINO = Backbone("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", 88)
DETR = Backbone("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", 167)
RESNET = Backbone("microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19", 102)
SAM = Backbone("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5", 156)
SIGLIP = Backbone("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 813)
BACKBONES = (DINO, DETR, RESNET, SAM)
"""Those that every installation needs. SIGLIP serves only the automatic curator, and comes when the pool is grown."""
DOWNLOAD_MEGABYTES = sum(backbone.megabytes for backbone in BACKBONES)


class DownloadError(Exception):
    """A network is neither on disk nor reachable."""


def fetch(backbone: Backbone) -> str:
    """The folder that holds a network. Downloads it, with a progress bar, only if it is not on disk."""
    fetch_file(backbone, "config.json")
    return fetch_file(backbone, _WEIGHTS).removesuffix(_WEIGHTS)


def is_fetched(backbone: Backbone) -> bool:
    return _on_disk(backbone, _WEIGHTS) is not None


def fetch_file(backbone: Backbone, file: str) -> str:
    try:
        return _on_disk(backbone, file) or hf_hub_download(backbone.name, file, revision=backbone.revision)
    except Exception as error:
        # The hub's client lets through the errors of whichever HTTP or Xet library it uses.
        raise DownloadError(
            f"Cannot download {backbone.name} ({backbone.megabytes} MB) from huggingface.co. "
            f"Check the connection and the free disk space, and try again. The cause: {error}"
        ) from error


def _on_disk(backbone: Backbone, file: str) -> str | None:
    path = try_to_load_from_cache(backbone.name, file, revision=backbone.revision)
    return path if isinstance(path, str) else None
