"""16-bit and linear photos come back in their own depth. What is written is read with other people's readers."""

import io
from zipfile import ZipFile

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import ExifTags, Image
from psd_tools import PSDImage

from compositor.core import photo as photos
from compositor.core.decoding.colour import linear_to_srgb, profile_of, srgb_to_linear
from compositor.core.document import Erasure, Retouch
from compositor.core.geometry import Box
from compositor.core.light import Light
from compositor.core.photo import Photo, decode
from compositor.export import WRITERS
from compositor.export.source import ExportSource
from compositor.render.picture import Renderer
from tests.drawings import document, figure, person

RANDOM = np.random.default_rng(0)
WORDS = RANDOM.integers(0, 2**16, (200, 300, 4), np.uint16)
LIGHT = RANDOM.random((200, 300, 4), np.float32)
LIGHT[0, :4, 0] = 900, -0.2, np.inf, np.nan
PREMULTIPLIED = np.dstack([LIGHT[..., :3] * LIGHT[..., 3:], LIGHT[..., 3]])
ACES = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)
DOCUMENT = document(
    person((100, 130), 100),
    person((125, 140), 110, retouch=Retouch(opacity=0.6)),
    light=Light(direction=20, strength=0.6, tint=(0, 0.1, 0.2), reflection=0.3, reflection_by_hand=True),
)
CUTOUTS = {"a": figure(), "patch": np.full((10, 10, 4), 255, np.uint8)}


@pytest.fixture(autouse=True)
def several_bands(monkeypatch):
    monkeypatch.setattr(photos, "_BAND_PIXELS", 300 * 37)


def tiff(samples, **options):
    content = io.BytesIO()
    tifffile.imwrite(content, samples, photometric="rgb", **options)
    return content.getvalue()


def exr(samples, **header):
    content = io.BytesIO()
    OpenEXR.File(header, {"RGBA"[: samples.shape[-1]]: np.ascontiguousarray(samples)}).write(content)
    return content.getvalue()


def exported(format, photo, of=DOCUMENT):
    photo = decode(io.BytesIO(photo)) if isinstance(photo, bytes) else photo
    return WRITERS[format](ExportSource(of, photo, Renderer(CUTOUTS.get), "picture.jpg"))


def exr_layers(content):
    return {name: channel.pixels for name, channel in OpenEXR.File(io.BytesIO(content)).channels().items()}


def samples_of(format, content):
    if format == "tif":
        return tifffile.imread(io.BytesIO(content))
    if format == "exr":
        layers = exr_layers(content)
        return layers["RGBA"] if "RGBA" in layers else layers["RGB"]
    if format == "psd":
        return np.rint(PSDImage.open(io.BytesIO(content)).numpy() * 65535).astype(np.uint16)
    bgr = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    return bgr[..., [2, 1, 0, 3][: bgr.shape[-1]]]


def untouched(of=DOCUMENT):
    layers = Renderer(CUTOUTS.get).layers(of, None)
    free = np.ones(of.size[::-1], bool)
    for window, alpha, *_ in [*layers.shadows, *layers.reflections, *layers.people]:
        window.crop(free)[alpha > 0] = False
    assert 0.5 < free.mean() < 0.995
    return free


RGB16 = np.ascontiguousarray(WORDS[..., :3])
RGB32 = np.ascontiguousarray(LIGHT[..., :3])
RGB_HALF = RGB32.astype(np.float16)
CASES = {
    "png": (RGB16, imagecodecs.png_encode, ["png", "tif", "psd"]),
    "png with alpha": (WORDS, imagecodecs.png_encode, ["png", "tif"]),
    "big-endian tiff": (RGB16, lambda samples: tiff(samples, byteorder=">"), ["png", "tif", "psd"]),
    "premultiplied tiff": (np.sort(WORDS), lambda samples: tiff(samples, extrasamples=[1]), ["tif"]),
    "float tiff": (RGB32, tiff, ["tif", "exr"]),
    "profiled tiff": (RGB32, lambda s: tiff(s, iccprofile=profile_of((*ACES[6:], *ACES[:6]), 1)), ["tif", "exr"]),
    "half exr": (RGB_HALF, exr, ["tif", "exr"]),
    "aces exr": (RGB_HALF, lambda samples: exr(samples, chromaticities=ACES), ["tif", "exr"]),
    "exr with alpha": (PREMULTIPLIED, exr, ["tif", "exr"]),
}


@pytest.mark.parametrize(("case", "format"), [(case, format) for case in CASES for format in CASES[case][2]])
def test_pixels_come_back_bit_for_bit_where_nobody_was_added(case, format):
    samples, save, _ = CASES[case]
    content = exported(format, save(samples))
    back = samples_of(format, content)
    assert back.dtype == samples.dtype
    assert back[untouched()].tobytes() == samples[untouched()].tobytes()
    person_colour = back[80, 100, :3] / (65535 if back.dtype == np.uint16 else 1)
    assert person_colour[0] > 3 * person_colour[1]


@pytest.mark.parametrize("format", ["tif", "exr"])
@pytest.mark.parametrize("case", CASES)
def test_every_format_shows_the_same_picture(case, format):
    samples, save, _ = CASES[case]
    photo = decode(io.BytesIO(save(samples // 2 + 2**14 if samples.dtype.kind == "u" else samples / 4 + 0.25)))
    assert photo.notes == ()
    expected = Renderer(CUTOUTS.get).render(DOCUMENT, photo).rgba
    assert np.abs(decode(io.BytesIO(exported(format, photo))).rgba.astype(int) - expected).max() <= 3


@pytest.mark.parametrize("format", ["tif", "exr"])
def test_eight_bits_survive_tiff_and_exr(format):
    photo = Photo((RGB16 >> 8).astype(np.uint8))
    picture = Renderer(CUTOUTS.get).render(DOCUMENT, photo)
    assert (decode(io.BytesIO(exported(format, photo))).pixels == picture.pixels).all()


def test_a_shadow_keeps_the_sixteen_bits_of_what_it_falls_on():
    ramp = np.broadcast_to(np.arange(30_000, 30_300, dtype=np.uint16)[:, None], (200, 300, 3))
    flat = samples_of("png", exported("png", tiff(ramp), DOCUMENT.but(light=Light(strength=0.5, contact=0))))
    darker = flat[..., 0][(flat[..., 0] < 16_000) & (flat[..., 0] == flat[..., 1])]
    assert len(np.unique(darker % 257)) > 20


@pytest.mark.parametrize("linear", [True, False])
def test_the_exrs_layers_rebuild_the_picture_in_a_compositor(linear):
    pixels = (RGB16 >> 8).astype(np.uint8)
    light = srgb_to_linear(pixels / 255)
    content = exported("exr", exr(light.astype(np.float32)) if linear else Photo(pixels))
    layers = exr_layers(content)
    assert set(layers) == {"RGB", "shadows", "reflections", "people", "id"}
    rebuilt = light * layers["shadows"]
    for name in ("reflections", "people"):
        assert layers[name].min() > -1e-3
        rebuilt = layers[name][..., :3] + (1 - layers[name][..., 3:]) * rebuilt
    assert np.abs(rebuilt - layers["RGB"]).max() < 2e-3
    assert layers["id"][[80, 85, 80], [90, 130, 250]].tolist() == [1, 2, 0]
    assert linear_to_srgb(layers["people"][80, 90]) * 255 == pytest.approx([200, 40, 40, 255], abs=1)
    assert OpenEXR.File(io.BytesIO(content)).header()["comments"] == DOCUMENT.attribution


def test_a_16_bit_psd_and_zip_keep_the_background_under_their_layers():
    erased = DOCUMENT.but(erasures=[Erasure(id=1, patch="patch", box=Box(280, 30, 290, 40))])
    background = RGB16.copy()
    background[30:40, 280:290] = 65535
    file = PSDImage.open(io.BytesIO(exported("psd", tiff(RGB16), erased)))
    assert [layer.name for layer in file] == ["Background", "Shadows", "Reflections", "Person 1", "Person 2"]
    assert (np.rint(file[0].numpy("color") * 65535) == background).all()
    flat = np.asarray(file.composite(force=True, apply_icc=False))[..., :3]
    assert np.abs(flat - file.numpy() * 255).max() < 3
    files = ZipFile(io.BytesIO(exported("zip", tiff(RGB16), erased)))
    assert (imagecodecs.png_decode(files.read("00-background.png")) == background).all()
    assert imagecodecs.png_decode(files.read("02-person-1.png"))[80, 100].tolist() == [200, 40, 40, 255]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_samples_are_turned_upright_too(orientation):
    photo = decode(io.BytesIO(tiff(RGB16[:4, :6], extratags=[(ExifTags.Base.Orientation, "H", 1, orientation)])))
    assert (photo.deep.samples >> 8 == photo.pixels).all()


@pytest.mark.parametrize("alpha", [0, 1])
def test_16_bit_grey_comes_back_in_three_channels(alpha):
    grey = np.ascontiguousarray(WORDS[..., : 1 + alpha])
    back = samples_of("png", exported("png", imagecodecs.png_encode(grey), document()))
    assert (back == grey[..., [0, 0, 0, 1][: 3 + alpha]]).all()


def test_a_16_bit_photo_that_is_converted_keeps_its_depth():
    grey = WORDS[..., 0].copy()
    content = io.BytesIO()
    tifffile.imwrite(content, grey, iccprofile=imagecodecs.cms_profile("gray", gamma=1.0))
    back = samples_of("tif", exported("tif", content.getvalue(), document()))
    assert np.abs(back[..., 1] / 65535 - linear_to_srgb(grey / 65535))[grey > 2000].max() < 1e-3


def test_a_crowds_credits_fit_in_a_jpeg_and_its_zip_stays_in_order():
    crowd = document(*(person((150, 20 + n), 12, source=f"https://example.org/{'x' * 600}/{n}") for n in range(110)))
    photo = Photo(np.zeros((200, 300, 3), np.uint8))
    image = Image.open(io.BytesIO(exported("jpg", photo, crowd)))
    assert b"".join(data for name, data in image.applist if name == "COM").decode() == crowd.attribution
    assert b"JPEG comments" in image.info["xmp"]
    names = [name for name in ZipFile(io.BytesIO(exported("zip", photo, crowd))).namelist() if name.endswith(".png")]
    assert names == sorted(names)


@pytest.mark.parametrize(("name", "format"), [("linear.exr", "exr"), ("linear_float.tif", "tif")])
def test_another_programs_render_comes_back_bit_for_bit(shared, name, format):
    content = (shared / "cases" / name).read_bytes()
    samples = samples_of(format, content)
    added = DOCUMENT.but(width=samples.shape[1], height=len(samples))
    back = samples_of(format, exported(format, content, added))
    assert back[untouched(added)].tobytes() == samples[untouched(added)].tobytes()
    assert (back[80, 100] != samples[80, 100]).any()
