import io
import json
import pickle
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image, ImageCms

from compositor.who import memory_sources
from passerby.inputs import photo_from
from passerby.results import Picture
from tests import drawings
from webapp.pool import archive
from webapp.pool.models import Segment


@pytest.mark.parametrize(("method", "use"), [("default", "personal"), ("paper", "commercial-sharealike")])
def test_compose_gives_the_commands_files_byte_for_byte(library, command, lawn, tmp_path, method, use):
    options = ["--method", method, "--use", use, "--format", "png,coco,jpg"]
    command("compose", lawn, "-n", 3, "--seed", 1, "--out", tmp_path, *options)
    picture = library.compose(lawn, people=3, seed=1, method=method, use=use)
    for name in ("lawn.png", "lawn.jpg", "lawn.coco.json"):
        picture.save(tmp_path / "library" / name)
        assert (tmp_path / "library" / name).read_bytes() == (tmp_path / name).read_bytes(), name
    assert np.array_equal(picture.image, Image.open(tmp_path / "lawn.png"))
    listed = json.loads((tmp_path / "lawn.json").read_bytes())["people"]
    assert len(listed) == 3
    assert [(p.segment, list(p.box), list(p.foot)) for p in picture.people] == [
        (p["segment"], p["box"], p["foot"]) for p in listed
    ]


def test_an_archive_gives_the_picture_of_the_site_that_wrote_it(library, command, lawn, tmp_path):
    kept = ["figure-0", "figure-5", "figure-6"]
    Segment.objects.exclude(key__in=kept).update(status="rejected")
    Segment.objects.update(author="A curator's credit")
    with (tmp_path / "pool.zip").open("wb") as file:
        archive.write(file)
    command("compose", lawn, "-n", 3, "--out", tmp_path, "--format", "png")
    picture = library.compose(lawn, people=3, pool=tmp_path / "pool.zip")
    (tmp_path / "pool.zip").unlink()
    picture.save(tmp_path / "library.png")
    assert (tmp_path / "library.png").read_bytes() == (tmp_path / "lawn.png").read_bytes()
    assert {(p.segment, p.author) for p in picture.people} == {(key, "A curator's credit") for key in kept}


def test_masks_cover_what_shows_of_each_person():
    far = drawings.person(foot=(100, 170), segment="far")
    near = drawings.person(foot=(120, 190), segment="near")
    outside = drawings.person(foot=(900, 195), segment="outside")
    photo = photo_from(np.full((200, 300, 3), 150, np.uint8))
    picture = Picture(drawings.document(near, outside, far), photo, lambda _: drawings.figure())
    masks = {person.segment: person.mask for person in pickle.loads(pickle.dumps(picture)).people}
    assert list(masks) == ["far", "near", "outside"]
    assert {(mask.shape, mask.dtype) for mask in masks.values()} == {((200, 300), np.dtype(bool))}
    assert not masks["outside"].any()
    assert not (masks["far"] & masks["near"]).any()
    assert 0.3 < masks["far"].sum() / masks["near"].sum() < 0.8
    is_red = picture.image[..., 1] < 95
    assert (is_red != (masks["far"] | masks["near"])).sum() < 0.03 * is_red.sum()
    assert Image.open(io.BytesIO(picture._repr_jpeg_())).size == (300, 200)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_a_path_an_image_and_an_array_give_one_photo(mode, tmp_path):
    image = Image.fromarray(drawings.figure(badge=True)).convert(mode)
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(tmp_path / "a.png", exif=exif, icc_profile=profile)
    from_path = photo_from(str(tmp_path / "a.png"))
    from_image = photo_from(Image.open(tmp_path / "a.png"))
    assert from_path.size == (160, 60)
    assert np.array_equal(from_image.rgba, from_path.rgba)
    assert replace(from_image, pixels=None, alpha=None) == replace(from_path, pixels=None, alpha=None)
    if mode != "P":
        array = np.rot90(np.array(image), -1)
        from_array = photo_from(array)
        array[:] = 0
        assert np.array_equal(from_array.pixels, from_path.pixels)
        assert np.array_equal(from_array.alpha, from_path.alpha)


def test_only_those_who_are_cast_are_cut_out_and_only_once(library, lawn, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSERBY_HOME", str(tmp_path))
    monkeypatch.setattr(memory_sources, "cutouts_of", cutting := Mock(wraps=memory_sources.cutouts_of))
    first = library.compose(lawn, people=2)
    assert np.array_equal(library.compose(Image.open(lawn), people=np.int64(2)).image, first.image)
    assert cutting.call_count == 2


def test_analyze_gives_the_commands_grids_and_the_horizon_in_the_photos_rows(library, command, lawn, tmp_path):
    command("analyze", lawn, "--out", tmp_path)
    analysis = library.analyze(lawn)
    with np.load(tmp_path / "lawn.npz") as grids:
        assert np.array_equal(analysis.ground, grids["ground"])
        assert np.array_equal(analysis.height, grids["height"])
    assert analysis._repr_png_() == (tmp_path / "lawn.png").read_bytes()
    first_row_with_height = np.argmax(analysis.height[:, 0] > analysis.height.min()) / len(analysis.height) * 720
    assert analysis.horizon == pytest.approx(first_row_with_height, abs=15)


def test_erase_takes_a_mask_of_ones_and_keeps_the_owners_credit(library, tmp_path):
    pixels = drawings.lawn(320, 240)
    pixels[180:200, 100:110] = 255, 0, 255
    exif = Image.Exif()
    exif[0x013B] = "The owner"
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    mask = np.zeros((240, 320), np.uint8)
    mask[180:200, 100:110] = 1
    erased = library.erase(tmp_path / "a.png", mask)
    assert np.array_equal((erased.image != pixels).any(-1), mask)
    erased.save(tmp_path / "b.JPEG")
    assert Image.open(tmp_path / "b.JPEG").getexif()[0x013B] == "The owner"


def test_bad_input_is_named(library, lawn, tmp_path):
    (tmp_path / "photos.zip").write_bytes(drawings.zipped({"a.jpg": b""}))
    (tmp_path / "broken.zip").write_bytes(drawings.zipped({"people/a.person": b"text"}))
    cases = [
        ({"people": 501}, ValueError, "from 1 to 500"),
        ({"people": 2.5}, TypeError, "integer"),
        ({"seed": -1}, ValueError, "seed"),
        ({"method": "best"}, ValueError, "default, paper"),
        ({"use": "any"}, ValueError, "personal, commercial"),
        ({"photo": tmp_path / "missing.jpg"}, library.PhotoError, "missing.jpg"),
        ({"photo": np.zeros((9, 9, 3))}, library.PhotoError, "float64"),
        ({"photo": np.zeros((3, 9, 9), np.uint8)}, library.PhotoError, r"\(3, 9, 9\)"),
        ({"photo": np.zeros((0, 9, 3), np.uint8)}, library.PhotoError, "empty"),
        ({"photo": Image.new("F", (9, 9))}, library.PhotoError, "8 bits"),
        ({"photo": b"bytes"}, TypeError, "not bytes"),
        ({"pool": tmp_path / "missing.zip"}, library.ArchiveError, "missing.zip"),
        ({"pool": lawn}, library.ArchiveError, "cannot be read"),
        ({"pool": tmp_path / "photos.zip"}, library.ArchiveError, "no approved people"),
        ({"pool": tmp_path / "broken.zip"}, library.ArchiveError, "people/a.person"),
    ]
    for arguments, kind, words in cases:
        with pytest.raises(kind, match=words):
            library.compose(**{"photo": lawn, "people": 1} | arguments)
    with pytest.raises(library.PhotoError, match="9 × 9 pixels"):
        library.erase(lawn, np.zeros((9, 9), bool))
    with pytest.raises(ValueError, match=r"\.png"):
        library.cutout(np.pad(drawings.figure(), [(20, 20), (20, 20), (0, 0)]))[0].save(tmp_path / "a.jpg")
