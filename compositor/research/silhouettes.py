"""White silhouettes, for studies of place, size and shape.

An outline must not tell a participant who was added. So the people who really are in a photo are chosen, matted and
drawn as the pool's people are, and every method uses that one kind of matte.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Credit, Document, Person
from compositor.core.geometry import Array, Box
from compositor.core.licences import Licence
from compositor.core.photo import Photo
from compositor.people import tagger
from compositor.people.appearance import appearance
from compositor.people.cut import MIN_HEIGHT, Cut, CutError
from compositor.people.detection import outline
from compositor.people.matting import matted
from compositor.people.quality import quality
from compositor.render.picture import Renderer

_RIM = 2
"""How many pixels beyond a matte still hold the person's colours. By eye, at 640 × 480."""
_SURELY_WHOLE = 0.7
"""The least probability of a whole person, by the tagger. By eye: seated and half-hidden people scored about 0.5."""
_SPARE_TRIES = 3
"""How many more people than are needed are cut out before a photo is given up. It only bounds the time."""


def whole_people(photo: Photo, scene: Scene, boxes: list[Box], count: int) -> list[Cut]:
    """Cut-outs of the first `count` people in these boxes who would do for the pool. `photo` is sRGB.

    Raises CutError if there are too few.
    """
    cuts = []
    for box in [box for box in boxes if box.height >= MIN_HEIGHT][: count + _SPARE_TRIES]:
        try:
            cut = matted(photo.pixels, *outline(scene.networks, photo.pixels, box))
        except CutError:
            continue
        if _is_whole(cut, scene):
            cuts.append(cut)
        if len(cuts) == count:
            return cuts
    raise CutError("Too few people in it are whole, unhidden and large enough for a clean silhouette.")


def painted(photo: Photo, cuts: list[Cut]) -> Photo:
    """A copy of an sRGB photo in which the renderer has drawn these cut-outs white, each where it was cut."""
    people = [
        Person(
            id=number,
            segment="",
            cutout=str(number),
            credit=Credit(source="", licence=Licence.UNKNOWN),
            foot=cut.box.foot,
            height=cut.box.height,
            aspect=cut.box.width / cut.box.height,
        )
        for number, cut in enumerate(cuts)
    ]
    width, height = photo.size
    brief = Brief(people=len(cuts), silhouettes=True)
    document = Document(width=width, height=height, brief=brief, people=people, style="white")
    return Renderer(lambda name: cuts[int(name)].rgba).render(document, Photo(_without(photo.pixels, cuts)))


def with_soft_mattes(document: Document, cutouts: Mapping[str, Mapping[str, str]]) -> Document:
    """The document without the paper's KNN mattes, which are more ragged. `cutouts` is by segment, and then matte."""
    return document.but(people=[person.but(cutout=cutouts[person.segment]["soft"]) for person in document.people])


def _is_whole(cut: Cut, scene: Scene) -> bool:
    """Whether the pool's quality check finds no fault of shape. Blur does not show in a silhouette."""
    whole = float(tagger.chances(appearance(scene.networks, cut.rgba).features)["whole"][1])
    return whole >= _SURELY_WHOLE and not quality(cut, edge_width=0, whole=whole, scene=scene).flags


def _without(pixels: Array, cuts: list[Cut]) -> Array:
    """(H, W, 3) uint8 pixels, with the background spread over these people.

    Only the rim stays visible. Left as it is, it would draw a line of the person's own colours around the white.
    """
    covered = np.zeros(pixels.shape[:2], np.uint8)
    for cut in cuts:
        cut.box.crop(covered)[cut.rgba[..., 3] > 0] = 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _RIM + 1, 2 * _RIM + 1))
    return cv2.inpaint(pixels, cv2.dilate(covered, disc), _RIM, cv2.INPAINT_TELEA)
