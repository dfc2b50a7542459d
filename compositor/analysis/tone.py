"""Whether a scene is grey or toned."""

import numpy as np

from compositor.analysis.light_features import toning
from compositor.analysis.scene import Arrays, Scene
from compositor.core.geometry import Array


def tone_of(scene: Scene) -> Array | None:
    """`light_features.toning` of the scene's view, measured once and stored."""

    def measure() -> Arrays:
        tone = toning(scene.view)
        return {"tone": np.empty(0) if tone is None else tone}

    tone = scene.once("tone", "1", measure)["tone"]
    return tone if tone.size else None
