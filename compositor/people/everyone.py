"""Cuts every person out of a photo."""

from contextlib import suppress

from compositor.analysis.scene import Scene
from compositor.core.geometry import Box
from compositor.core.photo import Photo, flatten, to_srgb
from compositor.networks.bundle import Networks
from compositor.people.cut import Cut, CutError
from compositor.people.detection import is_ready_made, outline, people_in, with_belongings

_MIN_HEIGHT = 24
"""In pixels. By eye."""
_SAME_PERSON = 0.85
"""Two cut-outs whose boxes have this IoU are of one person. By eye."""


def cut_everyone(photo: Photo, networks: Networks) -> list[Cut]:
    """The largest first. A photo that is a cut-out already gives itself, trimmed."""
    # Imported on use, since loading it can take a minute.
    from compositor.people.matting import matted

    cuts: list[Cut] = []
    if is_ready_made(photo):
        with suppress(CutError):
            cuts.append(Cut.trimmed(Box(0, 0, *photo.size), photo.rgba))
        return cuts
    pixels = to_srgb(flatten(photo), photo.profile)
    scene = Scene.of(Photo(pixels), networks)
    for box in people_in(scene):
        if box.height >= _MIN_HEIGHT:
            with suppress(CutError):
                cut = matted(pixels, *with_belongings(scene, pixels, *outline(networks, pixels, box)))
                if all(cut.box.iou(other.box) < _SAME_PERSON for other in cuts):
                    cuts.append(cut)
    return cuts
