"""Ways to describe a box in a scene. A segment is described by its own box in its source photo."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces
from compositor.core.document import Brief, Person
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.core.licences import allowed
from compositor.who.gist import gist
from compositor.who.pool import Candidate, Frame, Metric, Query

CONTEXT = 2
"""The local context is the box, this many times as wide and as high."""
_SIDEWAYS = {"left", "right"}
"""A flip turns one into the other."""


@dataclass(frozen=True)
class Descriptor:
    """One kind of embedding, and how the pool is searched by it.

    `describe` gives a (length,) vector for a box of the view.
    """

    name: str
    """With a version. Vectors under different names are never compared."""
    length: int
    describe: Callable[[Scene, Box], Array]
    metric: Metric
    frame: Frame
    from_erased: bool
    """Whether a segment is described in its photo with the person erased."""

    def query(self, scene: Scene, box: Box, brief: Brief, company: Iterable[Person | Candidate]) -> Query:
        """A query for the one segment nearest to a box of the view.

        It excludes the `company` who are in the picture already, and any licence that does not suit them or the brief.
        It asks for the tags in the brief's `cast`.
        """
        unit = box.height if self.frame == "height" else max(scene.size)
        others = list(company)
        tags = {name: set(values) for name, values in brief.cast.items()}
        if tags.get("facing", set()) & _SIDEWAYS:
            tags["facing"] |= _SIDEWAYS
        return Query(
            descriptor=self.name,
            vector=self.describe(scene, box),
            metric=self.metric,
            shape=(box.width / unit, box.height / unit),
            frame=self.frame,
            licences=allowed(brief.use, (other.credit.licence for other in others)),
            exclude=frozenset(other.segment for other in others),
            limit=1,
            mine=brief.mine,
            tags=tags,
        )


def _dino(scene: Scene, box: Box) -> Array:
    """(768,): the mean DINOv2 patches of the photo and of the context. People are left out, as a spot holds nobody."""
    patches = scene.patches

    def whole() -> tuple[Array, Array]:
        weights = np.where(resize(surfaces(scene)[..., PERSON].copy(), size_of(patches)) > 0.2, np.float32(1e-4), 1)
        weighted = weights[..., None] * patches.astype(np.float32)
        return weighted, weighted.sum((0, 1), float)

    weighted, total = scene.in_memory("weighted patches", whole)
    context = Transform.between(scene.size, size_of(patches)).box(box.grown(CONTEXT))
    means = [total, context.crop(weighted).sum((0, 1))]
    return np.concatenate([mean / (np.linalg.norm(mean) + 1e-9) for mean in means])


def _resnet(scene: Scene, box: Box) -> Array:
    """(4096,): ResNet-50's features of the photo and of the context (Tan et al., section 5.2)."""
    whole = scene.once("resnet", "1", lambda: {"features": scene.networks.resnet(scene.view)})["features"]
    return np.concatenate([whole, scene.networks.resnet(box.grown(CONTEXT).crop(scene.view))])


def _gist(scene: Scene, _: Box) -> Array:
    """(512,): the GIST of the whole photo, whatever the box."""
    return scene.once("gist", "1", lambda: {"features": gist(scene.view)})["features"]


DINO = Descriptor("dinov2-small-1", 768, _dino, "cosine", "height", from_erased=False)
RESNET = Descriptor("resnet-50-1", 4096, _resnet, "cosine", "square", from_erased=True)
GIST = Descriptor("gist-1", 512, _gist, "euclidean", "square", from_erased=True)
DESCRIPTORS = (DINO, RESNET, GIST)
