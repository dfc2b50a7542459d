"""Labels the surfaces of COCO's photos, patch by patch.

A patch's label is the set of surfaces that it may be. It comes from the model-labelled cluster that the patch falls
in, and is overruled by COCO's people, the objects that nobody stands on, and the ground under real feet.
"""

import json

import cv2
import numpy as np

from compositor.analysis.objects import SOLID, TABLETOP
from compositor.analysis.surfaces import PAVEMENT
from compositor.assets import ASSETS
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.networks.classes import GROUNDS, SURFACES
from compositor.research.scenes.labels import one_of

_RAILS = 21
"""The cluster of railway tracks."""
_OFF_THE_GROUND = {"surfboard", "skateboard", "snowboard", "boat", "bed", "horse"}


class Labeller:
    def __init__(self) -> None:
        self.centres = np.load(ASSETS / "labels" / "cluster_centres.npy").astype(np.float32)
        self.sets = np.ones((len(self.centres), len(SURFACES)), bool)
        for names, clusters in json.loads((ASSETS / "labels" / "clusters.json").read_bytes()).items():
            self.sets[clusters] = one_of(*names.split())

    def by_cluster(self, patches: Array) -> Array:
        """(rows, columns, len(SURFACES)) bool, for any photo's patches."""
        return _fill_unknown(self.sets[self._clusters(patches)])

    def _clusters(self, patches: Array) -> Array:
        return (patches.astype(np.float32) @ self.centres.T).argmax(-1)

    def __call__(self, photo: CocoPhoto, patches: Array) -> Array:
        """(rows, columns, len(SURFACES)) bool. A patch that nothing is known about has every surface."""
        clusters = self._clusters(patches)
        labels = _fill_unknown(self.sets[clusters])
        grid = size_of(labels)
        to_grid = Transform.between(photo.size, grid)
        ground = one_of(*GROUNDS)
        not_ground = ~ground

        def narrow(cells: Array, possible: Array, overrule: bool) -> None:
            both = cells & possible
            cells[:] = np.where(both.any(-1, keepdims=True), both, possible if overrule else cells)

        if "train" in {instance.category for instance in photo.instances}:
            # The ballast between the rails looks like any gravel path.
            trackside = cv2.blur((clusters == _RAILS).astype(np.float32), (7, 3)) > 0.2
            labels[trackside & ~labels[..., PAVEMENT]] = not_ground
            labels[clusters == _RAILS] = one_of("rails")
        if _is_tabletop(photo):
            narrow(labels, not_ground, overrule=True)
        for instance in photo.instances:
            if instance.category in SOLID and not instance.crowd:
                if instance.segmentation:
                    labels[resize(photo.mask(instance).astype(np.float32), grid) > 0.6] = one_of("obstacle")
                elif instance.box.area > 2000:
                    core = to_grid.box(instance.box).grown(0.5).crop(labels)
                    narrow(core, one_of("obstacle", "person"), overrule=instance.category != "dining table")
        if not _OFF_THE_GROUND & {instance.category for instance in photo.instances}:
            for person in photo.people:
                if person.is_upright:
                    box = person.box
                    under = Box(box.x0, box.y1, box.x1, box.y1 + 0.04 * box.height)
                    narrow(to_grid.box(under).crop(labels), ground, overrule=False)
        bodies = np.zeros(photo.size[::-1], np.float32)
        for person in photo.people:
            bodies[photo.mask(person)] = 1
        cover = resize(bodies, grid)
        labels[cover > 0.1] |= one_of("person")
        labels[cover > 0.4] = one_of("person")
        return labels


def _fill_unknown(labels: Array) -> Array:
    """Give an unlabelled patch its neighbours' surfaces, where they agree on whether it is ground.

    DINOv2 stores global facts in scattered patches, whose clusters say nothing of what is there.
    """
    known = ~labels.all(-1, keepdims=True)
    nearby = cv2.boxFilter((labels & known).astype(np.float32), -1, (3, 3), normalize=False) > 0
    neighbours = cv2.boxFilter(known.astype(np.float32), -1, (3, 3), normalize=False)
    agreed = (neighbours >= 3) & (nearby[..., : len(GROUNDS)].any(-1) != nearby[..., len(GROUNDS) :].any(-1))
    return np.where(~known & agreed[..., None], nearby, labels)


def _is_tabletop(photo: CocoPhoto) -> bool:
    """Whether some small thing, such as a cup or a sandwich, fills so much of the frame that no floor can show."""
    frame = photo.size[0] * photo.size[1]
    return any(i.category in TABLETOP and i.box.area > 0.12 * frame for i in photo.instances)
