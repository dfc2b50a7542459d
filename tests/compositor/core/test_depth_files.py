import io

import numpy as np
import OpenEXR
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from compositor.core import photo
from compositor.core.depth import inverse_distances, packed
from compositor.core.depth_files import decode_depth, read_depth
from compositor.core.masks import ground_mask
from compositor.core.photo import Photo, PhotoError
from tests.drawings import saved

METRES = np.linspace(2, 90, 48 * 64, dtype=np.float32).reshape(48, 64)
OTHER = np.ones_like(METRES)


def exr(channels):
    content = io.BytesIO()
    OpenEXR.File({}, channels).write(content)
    return content.getvalue()


def tiff(samples):
    content = io.BytesIO()
    tifffile.imwrite(content, samples, photometric="rgb" if samples.ndim == 3 else "minisblack")
    return content.getvalue()


FILES = {
    "Z beside the picture": lambda: exr({"R": OTHER, "G": OTHER, "B": OTHER, "Z": METRES}),
    "a layer": lambda: exr({"View.Depth.Z": METRES, "View.Normal.Z": OTHER, "View.Combined.R": OTHER}),
    "one channel": lambda: exr({"V": METRES}),
    "grey": lambda: exr({"R": METRES, "G": METRES, "B": METRES, "A": OTHER}),
    "tiff": lambda: tiff(METRES),
    "grey tiff": lambda: tiff(np.dstack([METRES] * 3).astype(float)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_save_a_pass_gives_its_metres(name):
    assert 1 / inverse_distances(decode_depth(io.BytesIO(FILES[name]()), (640, 480))) == pytest.approx(METRES, rel=2e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(METRES.astype(np.uint8), "PNG"), "must be an EXR or"),
        (tiff(METRES.astype(np.uint16)), "must be an EXR or"),
        (tiff(METRES[:20]), "not the shape"),
        (exr({"R": METRES, "G": OTHER, "B": OTHER}), "colour picture"),
        (exr({"N.X": METRES, "N.Z": OTHER}), "no channel called"),
        (tiff(METRES)[:-900], "truncated or damaged"),
    ],
    ids=["png", "whole numbers", "shape", "colour", "normals", "cut"],
)
def test_what_is_no_depth_pass_is_refused(content, message):
    with pytest.raises(PhotoError, match=message):
        decode_depth(io.BytesIO(content), (640, 480))


@given(st.floats(width=32))
def test_any_float_is_a_distance_or_the_sky(value):
    inverse = inverse_distances(packed(np.array([[value]], np.float32)))[0, 0]
    if 0.05 <= value < 19_990:
        assert inverse * value == pytest.approx(1, abs=2e-4)
    elif not 0 < value < 20_000:
        assert inverse == 0


def test_a_file_on_this_machine_may_be_larger_than_an_upload(tmp_path):
    path = tmp_path / "large.tif"
    with path.open("w+b") as file:
        file.write(tiff(METRES / 100))
        file.truncate(10**9)
        assert photo.read(path).size == read_depth(path, (64, 48)).shape[1::-1] == (64, 48)
        with pytest.raises(PhotoError, match="larger than 60 MB"):
            photo.decode(file)
        file.truncate(11 * 10**8)
    with pytest.raises(PhotoError, match="larger than 1 GB"):
        photo.read(path)


def test_a_ground_mask_has_the_photos_shape_and_some_white():
    pixels = np.zeros((48, 64, 3), np.uint8)
    with pytest.raises(PhotoError, match="no white"):
        ground_mask(Photo(pixels), (640, 480))
    pixels[24:] = 255
    assert (ground_mask(Photo(pixels), (640, 480)).grid() == pixels[..., 0]).all()
    with pytest.raises(PhotoError, match="not the shape"):
        ground_mask(Photo(pixels), (640, 640))
