"""One picture, saved in each way that a file can state its colour, always decodes to the same colours."""

import io
import struct
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from compositor.core import photo
from compositor.core.decoding.common import GAIN_MAP_NOTE
from compositor.core.decoding.tone_mapping import HIGHLIGHTS_NOTE
from compositor.core.photo import PhotoError
from tests.drawings import saved

PATCHES = np.array([[[220, 60, 50], [70, 200, 80], [50, 70, 210]], [[12] * 3, [128] * 3, [245] * 3]], np.uint8)
PLAIN = PATCHES.repeat(32, 0).repeat(32, 1)
LINEAR = ((PLAIN / 255 + 0.055) / 1.055) ** 2.4
BT2020 = LINEAR @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T
P3 = LINEAR @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
P3_ENCODED = 1.055 * P3 ** (1 / 2.4) - 0.055
HALF = np.full((64, 96), 0.5)


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    display = light * 203 / 1000
    scene = display * (display @ (0.2627, 0.678, 0.0593))[..., None] ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def deep(values, bits=16):
    return np.rint(values * (2**bits - 1)).astype(np.uint16)


def png(values, **chunks):
    content = imagecodecs.png_encode(deep(values))
    for name, data in chunks.items():
        body = name.encode() + data
        content = content[:33] + len(data).to_bytes(4) + body + zlib.crc32(body).to_bytes(4) + content[33:]
    return content


def heic(values, primaries, transfer):
    content = io.BytesIO()
    file = pillow_heif.from_bytes("RGB;16", (96, 64), deep(values).tobytes())
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    file.save(content, quality=95, chroma=444, matrix_coefficients=6, full_range_flag=1, **codes)
    return content.getvalue()


def avif(values, primaries, transfer):
    return imagecodecs.avif_encode(
        deep(values, 10), 95, speed=10, bitspersample=10, primaries=primaries, transfer=transfer
    )


def camera_jpeg():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    adobe = LINEAR @ np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]]).T
    return saved(deep(adobe ** (1 / 2.2), 8).astype(np.uint8), exif=exif, quality=100)


def tiff(samples, photometric="rgb", planarconfig="contig", **options):
    content = io.BytesIO()
    tifffile.imwrite(content, samples, photometric=photometric, planarconfig=planarconfig, **options)
    return content.getvalue()


def exr(values, names="RGB", **header):
    content = io.BytesIO()
    channels = {name: values[..., index].astype(np.float16) for index, name in enumerate(names)}
    OpenEXR.File(header, channels).write(content)
    return content.getvalue()


def decode(content):
    return photo.decode(io.BytesIO(content))


def patches(decoded):
    return decoded.rgba[16::32, 16::32, :3].astype(int)


LINEAR_GAMMA = (100_000).to_bytes(4)
FILES = {
    "jpeg adobe rgb": camera_jpeg,
    "png gamma 1": lambda: png(LINEAR, gAMA=LINEAR_GAMMA),
    "png gamma 1.8": lambda: png(LINEAR ** (1 / 1.8), gAMA=(55_556).to_bytes(4)),
    "png sRGB over gamma": lambda: png(PLAIN / 255, gAMA=LINEAR_GAMMA, sRGB=b"\0"),
    "png cHRM": lambda: png(P3_ENCODED, cHRM=struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)),
    "png cICP": lambda: png(pq(BT2020), cICP=bytes([9, 16, 0, 1])),
    "heic p3": lambda: heic(P3_ENCODED, 12, 13),
    "heic pq": lambda: heic(pq(BT2020), 9, 16),
    "heic hlg": lambda: heic(hlg(BT2020), 9, 18),
    "avif p3": lambda: avif(P3_ENCODED, 12, 13),
    "avif animated": lambda: saved(PLAIN, "AVIF", save_all=True, append_images=[Image.fromarray(255 - PLAIN)]),
    "avif pq": lambda: avif(pq(BT2020), 9, 16),
    "tiff extras": lambda: tiff(deep(np.dstack([PLAIN / 255, HALF, HALF])), extrasamples=[0, 0], compression="lzw"),
    "tiff planes": lambda: tiff(np.moveaxis(deep(PLAIN / 255), -1, 0), planarconfig="separate", byteorder=">"),
    "tiff cmyk extra": lambda: tiff(np.dstack([255 - PLAIN, 0 * PLAIN[..., :2]]), "separated", extrasamples=[0]),
    "tiff float": lambda: tiff(LINEAR.astype(np.float32), compression="zlib", predictor=True),
    "exr": lambda: exr(LINEAR),
    "exr layers": lambda: exr(LINEAR, [f"View.Combined.{letter}" for letter in "RGB"]),
    "exr bt2020": lambda: exr(BT2020, chromaticities=(0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_encoding_gives_the_same_colours(name):
    decoded = decode(FILES[name]())
    assert np.abs(patches(decoded) - PATCHES).max() <= 4
    assert (decoded.notes, decoded.alpha) == ((), None)


def test_a_png_that_means_srgb_keeps_its_exact_values():
    srgb = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
    decoded = decode(png(PLAIN / 255, gAMA=(45_455).to_bytes(4), cHRM=srgb))
    assert (decoded.pixels == PLAIN).all()
    assert decoded.profile is None


@pytest.mark.parametrize(
    "content",
    [
        png(np.dstack([LINEAR, HALF]), gAMA=LINEAR_GAMMA),
        tiff(deep(np.dstack([PLAIN / 255, 0 * HALF, HALF])), extrasamples=[0, 2]),
        tiff(deep(np.dstack([PLAIN / 510, HALF])), extrasamples=[1]),
        tiff(np.dstack([LINEAR / 2, HALF]).astype(np.float32), extrasamples=[1]),
        exr(np.dstack([LINEAR / 2, HALF]), "RGBA"),
    ],
    ids=["png", "tiff", "tiff premultiplied", "tiff float", "exr"],
)
def test_alpha_comes_out_straight(content):
    decoded = decode(content)
    assert np.abs(patches(decoded) - PATCHES).max() <= 1
    assert (decoded.alpha == 128).all()


def test_a_converted_photo_keeps_its_orientation_and_its_owner():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "Studio"})
    sideways = np.ascontiguousarray(np.rot90(LINEAR), np.float32)
    for content in (
        png(sideways, gAMA=LINEAR_GAMMA, eXIf=exif.tobytes()[6:]),
        tiff(sideways, extratags=[(274, "H", 1, 6), (315, "s", 0, "Studio")]),
    ):
        decoded = decode(content)
        assert np.abs(patches(decoded) - PATCHES).max() <= 1
        assert decoded.metadata.creators == ("Studio",)


def test_an_exr_shows_its_display_window():
    def window(*corners):
        return tuple(np.array(corner, np.int32) for corner in corners)

    decoded = decode(exr(LINEAR, dataWindow=window((-32, 0), (63, 63)), displayWindow=window((0, 0), (95, 63))))
    assert np.abs(patches(decoded)[:, :2] - PATCHES[:, 1:]).max() <= 1
    assert not decoded.pixels[:, 64:].any()


def test_highlights_are_compressed_and_the_rest_stays():
    decoded = decode(exr(np.array([[[value] * 3 for value in (0.216, 1, 1.5, 4, 4)]])))
    grey, white, bright, brightest, _ = decoded.pixels[0, :, 0].tolist()
    assert grey == 128
    assert 230 < white < bright < brightest == 255
    assert decoded.notes == (HIGHLIGHTS_NOTE,)


def test_a_gain_map_is_noted_only_if_it_is_there():
    xmp = b'<x xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"/>'
    second = {"save_all": True, "append_images": [Image.fromarray(PLAIN)]}
    assert decode(saved(PLAIN, "MPO", xmp=xmp, **second)).notes == (GAIN_MAP_NOTE,)
    assert decode(saved(PLAIN, "MPO", **second)).notes == decode(saved(PLAIN, xmp=xmp)).notes == ()


def test_too_many_channels_are_refused_from_the_header(monkeypatch):
    monkeypatch.setattr(photo, "MAX_SAMPLES", 64 * 96 * 4)
    for content in (FILES["tiff extras"](), exr(np.dstack([LINEAR, LINEAR]), "RGBXYZ")):
        with pytest.raises(PhotoError, match="too many channels"):
            photo.check(io.BytesIO(content))


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@given(
    st.sampled_from(["png gamma 1", "tiff extras", "tiff float", "exr"]),
    st.integers(0, 450),
    st.binary(max_size=2),
    st.booleans(),
)
def test_damage_gives_a_picture_or_a_photo_error(name, at, noise, cut):
    content = FILES[name]()
    with suppress(PhotoError):
        pixels = decode(content[:at] + noise + (b"" if cut else content[at + len(noise) :])).pixels
        assert (pixels.shape[2], pixels.dtype) == (3, np.uint8)


def test_real_files_give_the_colours_of_the_plain_one(shared):
    plain = photo.read_srgb(shared / "cases/plain.png").astype(int)
    for path in (shared / "cases").iterdir():
        decoded = photo.read(path)
        error = decoded.rgba[..., :3] - plain
        assert np.abs(error).mean() < (3 if path.suffix in {".heic", ".jpg"} else 0.5), path.name
        assert np.abs(error.mean((0, 1))).max() < 1, path.name
        assert decoded.notes == (), path.name
    assert photo.read(shared / "photos/pixel6_park.jpg").notes == (GAIN_MAP_NOTE,)
