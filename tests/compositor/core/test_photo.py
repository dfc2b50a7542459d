import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from compositor.core import photo
from compositor.core.photo import PhotoError
from tests.drawings import saved

UPRIGHT = np.kron(
    np.array([[[250, 0, 0], [0, 250, 0], [0, 0, 250]], [[0] * 3, [128] * 3, [250] * 3]]), np.ones((32, 32, 1))
)
UPRIGHT = UPRIGHT.astype(np.uint8)
T = Image.Transpose
STORED_AS = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE, 6: T.ROTATE_90}
STORED_AS |= {7: T.TRANSVERSE, 8: T.ROTATE_270}


def decode(content):
    return photo.decode(io.BytesIO(content))


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def png_claiming(width, height):
    content = bytearray(saved(UPRIGHT, "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF"])
def test_every_format_gives_the_same_picture(format):
    assert difference(decode(saved(UPRIGHT, format)).pixels, UPRIGHT) < 6


@pytest.mark.parametrize("format", ["GIF", "MPO", "TIFF"])
def test_only_the_first_frame_counts(format):
    content = saved(UPRIGHT, format, save_all=True, append_images=[Image.fromarray(255 - UPRIGHT)])
    assert difference(decode(content).pixels, UPRIGHT) < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(Image.fromarray(UPRIGHT).transpose(STORED_AS[orientation]), format, exif=exif.tobytes())
    assert difference(decode(content).pixels, UPRIGHT) < 6


def test_sixteen_bits_are_scaled_and_not_clipped():
    ramp = np.arange(256, dtype=np.uint16)[None] * 257
    assert decode(saved(ramp, "PNG")).pixels[0, :, 1].tolist() == list(range(256))


def test_cmyk_becomes_rgb():
    assert difference(decode(saved(Image.fromarray(UPRIGHT).convert("CMYK"), "TIFF")).pixels, UPRIGHT) < 1


def test_alpha_is_kept_even_from_a_palette():
    image = Image.fromarray(UPRIGHT).quantize()
    decoded = decode(saved(image, "PNG", transparency=image.getpixel((0, 0))))
    assert (decoded.alpha[0, 0], decoded.alpha[-1, -1]) == (0, 255)
    assert photo.flatten(decoded)[0, 0].tolist() == [255] * 3


def test_an_rgb_profile_is_kept_with_the_values():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    decoded = decode(saved(UPRIGHT, "PNG", icc_profile=profile))
    assert decoded.profile == profile
    assert (decoded.pixels == UPRIGHT).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>hello</html>", "not a JPEG"),
        (saved(UPRIGHT)[:-200], "truncated"),
        (saved(UPRIGHT, "PNG", icc_profile=b"nonsense"), "profile"),
        (png_claiming(12_000, 11_000), "120 megapixels"),
        (png_claiming(40_000, 40_000), "120 megapixels"),
        (saved(np.zeros((4, 4), np.int32), "TIFF"), "32-bit"),
        (saved(np.full((4, 4), 128, np.float32), "TIFF"), "white is 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(content, cause):
    with pytest.raises(PhotoError, match=cause):
        decode(content)


def test_limits_are_checked_without_decoding():
    photo.check(io.BytesIO(png_claiming(12_000, 10_000)))
    with pytest.raises(PhotoError, match="60 MB"):
        photo.check(io.BytesIO(saved(UPRIGHT) + bytes(photo.MAX_BYTES)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.floats(0, 0.99), st.binary(max_size=3), st.booleans()
)
def test_damage_gives_a_picture_or_a_photo_error(format, where, noise, cut):
    content = saved(UPRIGHT, format)
    at = int(where * len(content))
    with suppress(PhotoError):
        pixels = decode(content[:at] + noise + (b"" if cut else content[at + len(noise) :])).pixels
        assert (pixels.ndim, pixels.dtype) == (3, np.uint8)


def test_real_files_of_every_kind_decode(shared):
    photos = {path.name: photo.read(path) for path in (shared / "formats").iterdir()}
    for number in (2, 5, 6, 8):
        assert difference(photos[f"Landscape_{number}.jpg"].pixels, photos["Landscape_1.jpg"].pixels) < 12
    for name in ("L_16__128x128.png", "RGB_16__128x128.png"):
        assert len(np.unique(photos[name].pixels)) > 100
