import io
import json
from functools import reduce
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageCms
from psd_tools import PSDImage
from psd_tools.constants import Resource
from pycocotools.coco import COCO

from compositor.core.document import Document, Occluder, Retouch
from compositor.core.geometry import Box
from compositor.core.light import Light
from compositor.core.masks import Mask
from compositor.core.photo import Photo
from compositor.export import WRITERS
from compositor.export.flat import ExportSource
from compositor.export.tags import COMPOSITE
from compositor.render.picture import Renderer
from tests.drawings import KEYPOINTS, document, figure, person

NOISE = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
FENCE = np.zeros((200, 300), bool)
FENCE[140:185, :130] = True
DOCUMENT = document(
    person((100, 170), 150, keypoints=KEYPOINTS),
    person((135, 195), 170, keypoints=KEYPOINTS, flip=True, retouch=Retouch(opacity=0.6)),
    person((295, 190), 120, keypoints=KEYPOINTS, retouch=Retouch(motion=0.1)),
    light=Light(direction=200, length=1, strength=0.6, tint=(0.04, 0.07, 0.14)),
    occluders=[Occluder(id=1, mask=Mask.of(FENCE), base=185)],
)
PHOTOS = {
    "opaque": Photo(NOISE, None, PROFILE),
    "transparent": Photo(NOISE, np.tile(np.linspace(0, 255, 300).astype(np.uint8), (200, 1))),
}


def exported(format, photo=PHOTOS["opaque"], of=DOCUMENT):
    return io.BytesIO(WRITERS[format](ExportSource(of, photo, Renderer(lambda _: figure()), "picture.jpg")))


def worst(image, photo, of=DOCUMENT):
    """The largest difference from the PNG export, as it shows on grey."""
    grey = Image.new("RGBA", photo.size, "grey")
    a, b = (Image.alpha_composite(grey, i.convert("RGBA")) for i in (image, Image.open(exported("png", photo, of))))
    return np.abs(np.asarray(a).astype(int) - b).max()


@pytest.mark.parametrize(
    "of", [DOCUMENT, DOCUMENT.but(style="translucent"), document()], ids=["full", "faint", "empty"]
)
@pytest.mark.parametrize("photo", PHOTOS.values(), ids=PHOTOS)
def test_the_psd_flattens_to_the_png(photo, of):
    assert worst(PSDImage.open(exported("psd", photo, of)).composite(force=True, apply_icc=False), photo, of) <= 4


def test_the_psd_has_its_layers_masks_and_credits():
    background, shadows, *groups = file = PSDImage.open(exported("psd"))
    assert (np.asarray(background.topil(apply_icc=False))[..., :3] == NOISE).all()
    assert shadows.name == "Shadows"
    assert [(g.name, g.is_group(), g.has_mask()) for g in groups] == [
        ("Person 1", True, True),
        ("Person 3", True, False),
        ("Person 2", True, False),
    ]
    assert file.image_resources.get_data(Resource.ICC_PROFILE) == PROFILE
    assert all(
        text in file.image_resources.get_data(Resource.XMP_METADATA).decode()
        for text in (COMPOSITE, DOCUMENT.attribution)
    )


@pytest.mark.parametrize("photo", PHOTOS.values(), ids=PHOTOS)
def test_the_zips_layers_stack_to_the_png(photo):
    files = ZipFile(exported("zip", photo))
    layers = [Image.open(files.open(name)) for name in sorted(files.namelist()) if name.endswith(".png")]
    assert len(layers) == 5
    assert all(COMPOSITE.encode() in layer.info["xmp"] for layer in layers)
    assert worst(reduce(Image.alpha_composite, (layer.convert("RGBA") for layer in layers)), photo) <= 2
    assert Document.model_validate_json(files.read("document.json")) == DOCUMENT
    assert DOCUMENT.attribution in files.read("credits.txt").decode()


def test_pycocotools_reads_visible_masks_and_moved_keypoints(tmp_path):
    (tmp_path / "set.json").write_bytes(exported("coco").read())
    data = COCO(tmp_path / "set.json")
    behind, cut, flipped = annotations = data.loadAnns(data.getAnnIds(imgIds=1))
    masks = [data.annToMask(annotation) for annotation in annotations]
    assert np.max(np.sum(masks, 0)) == 1
    assert not masks[0][FENCE].any()
    for annotation, mask in zip(annotations, masks, strict=True):
        assert (Box.from_xywh(*annotation["bbox"]), annotation["area"]) == (Box.around(mask), mask.sum())

    def joint(annotation, name):
        return np.reshape(annotation["keypoints"], (17, 3))[data.cats[1]["keypoints"].index(name)].tolist()

    assert joint(behind, "nose") == [100, 32, 2]
    assert joint(behind, "left_ankle")[2] == joint(behind, "left_shoulder")[2] == 1
    assert joint(flipped, "left_shoulder") == pytest.approx([135 + 0.3 * 170 * 60 / 160, 59, 2], abs=0.1)
    assert joint(cut, "left_shoulder") == [0, 0, 0]
    assert data.dataset["info"]["digital_source_type"] == COMPOSITE
    assert data.imgs[1]["attribution"] == DOCUMENT.attribution
    assert json.loads(exported("coco", of=document()).read())["annotations"] == []


def test_reflections_have_a_layer_of_their_own_and_both_files_still_flatten():
    photo, light = PHOTOS["opaque"], DOCUMENT.light.but(reflection=0.5, reflection_by_hand=True)
    wet = document(person((100, 110), 90), person((120, 120), 100), light=light)
    file = PSDImage.open(exported("psd", photo, wet))
    assert [layer.name for layer in file][:3] == ["Background", "Shadows", "Reflections"]
    assert worst(file.composite(force=True, apply_icc=False), photo, wet) <= 4
    with ZipFile(exported("zip", photo, wet)) as files:
        names = sorted(name for name in files.namelist() if name.endswith(".png"))
        layers = [Image.open(files.open(name)).convert("RGBA") for name in names]
    assert names[2] == "01b-reflections.png"
    assert worst(reduce(Image.alpha_composite, layers), photo, wet) <= 4
