"""Our own trained weights, with a record of what they were trained on."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from compositor.assets import ASSETS
from compositor.core.files import write_whole
from compositor.core.geometry import Array


class WeightsError(Exception):
    """A weights file is not the one that the code expects."""


@dataclass(frozen=True)
class Weights:
    """A safetensors file. `kind` names the architecture and its inputs, and must match the file's."""

    path: Path
    kind: str

    @cached_property
    def version(self) -> str:
        """Changes whenever the file does."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]

    def write(self, tensors: dict[str, Array], photos: set[int], **facts: Any) -> None:
        """Matrices are stored in half precision. `photos` are the ids of those trained on."""
        small = {name: np.array(t, np.float16 if t.ndim > 1 else t.dtype, order="C") for name, t in tensors.items()}
        record = {"kind": self.kind, "photos": sorted(photos), **facts}
        write_whole(self.path, save(small, {"record": json.dumps(record)}))

    def read(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The tensors, and the record that `write` made."""
        try:
            with safe_open(self.path, "numpy") as file:
                record = json.loads((file.metadata() or {}).get("record", "{}"))
                tensors = file.get_tensors()
        except (OSError, SafetensorError) as error:
            raise WeightsError(f"Cannot read the weights {self.path}: {error}") from error
        if record.get("kind") != self.kind:
            raise WeightsError(f"{self.path} holds weights for {record.get('kind')!r}, not for {self.kind!r}.")
        return {name: t.astype(np.float32) if t.ndim > 1 else t for name, t in tensors.items()}, record


def _ours(name: str, kind: str) -> Weights:
    return Weights(ASSETS / f"{name}.safetensors", kind)


SCENE = _ours("scene", "scene network 1 on dinov2-small")
PRESENCE = _ours("presence", "presence probe 1 on dinov2-small")
BRIDGE = _ours("bridge", "bridge 1 from dinov2-small to detr-resnet-50")
RANGES = _ours("ranges", "input ranges 1 of dinov2-small and detr-resnet-50")
PAPER = _ours("paper", "box network 1")
LIGHT = _ours("light", "colour network 1")
RELIEF = _ours("relief", "relief network 1")
SHADING = _ours("shading", "contact and modelling 1")
RANKER = _ours("ranker", "proposal ranker 1 on sam2.1-hiera-tiny")
OUTLINER = _ours("outliner", "person decoder 1 on sam2.1-hiera-tiny")
TAGGER = _ours("tagger", "tag probes 1 on dinov2-small")
POSE_AND_LIGHT = _ours("pose_and_light", "pose and light probes 1 on dinov2-small")
PARSER = _ours("parser", "clothes parser 1 on dinov2-small")
DOORS = _ours("doors", "door probe 1 on dinov2-small")
CURATOR = _ours("curator", "curator probes 1 on siglip-base and dinov2-small")
FIT = _ours("fit", "fit of people to spots 1 on dinov2-small")
CRITIC = _ours("critic", "critic 1 on dinov2-small")
ALL = (
    RANGES,
    FIT,
    CRITIC,
    SCENE,
    DOORS,
    PRESENCE,
    BRIDGE,
    LIGHT,
    RELIEF,
    SHADING,
    PAPER,
    RANKER,
    OUTLINER,
    TAGGER,
    POSE_AND_LIGHT,
    PARSER,
    CURATOR,
)
