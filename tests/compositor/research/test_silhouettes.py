import numpy as np
import pytest

from compositor.analysis.scene import Scene
from compositor.core.geometry import Box
from compositor.core.photo import Photo, decode
from compositor.people.cut import Cut, CutError
from compositor.people.detection import people_in
from compositor.research.silhouettes import painted, whole_people
from compositor.research.stimuli import framed
from tests.drawings import figure

GROUND = 170


def test_a_real_silhouette_leaves_no_rim_of_the_person():
    """So it equals that of the same cut-out, added to the empty ground."""
    cut = Cut(Box(40, 20, 85, 140), figure(45, 120))
    empty = np.full((160, 120, 3), GROUND, np.uint8)
    photo = empty.copy()
    # The person is black, and reaches a pixel beyond their matte.
    for shift in (-1, 0, 1):
        photo[20:140, 40 + shift : 85 + shift][cut.rgba[..., 3] > 0] = 0
    expected = empty.astype(float)
    cut.box.crop(expected)[:] += (255 - GROUND) * (cut.rgba[..., 3:] / 255)
    assert np.abs(painted(Photo(photo), [cut]).pixels - expected).max() <= 6


@pytest.mark.parametrize(("id", "is_whole"), [(509403, True), (168337, False)], ids=["in the open", "behind luggage"])
def test_only_whole_people_become_silhouettes(shared, networks, id, is_whole):
    with (shared / "coco/train" / f"{id:012}.jpg").open("rb") as file:
        photo = framed(decode(file))
    scene = Scene.of(photo, networks)
    largest = people_in(scene)[:1]
    if is_whole:
        [cut] = whole_people(photo, scene, largest, 1)
        assert cut.box.iou(largest[0]) > 0.8
    else:
        with pytest.raises(CutError, match="whole"):
            whole_people(photo, scene, largest, 1)
