import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from compositor.analysis.scene import Scene
from compositor.core.metadata import Metadata
from compositor.core.photo import Photo, decode, read
from tests.drawings import saved

PIXELS = np.zeros((40, 60, 3), np.uint8)


def opened(format="JPEG", main=None, camera=None, **options):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in (main or {}).items()})
    if camera:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in camera.items()}
    return decode(io.BytesIO(saved(PIXELS, format, exif=exif.tobytes(), **options)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_every_format_gives_its_tags(format):
    main = {"Artist": "Studio", "Copyright": "Mine"}
    photo = opened(format, main | {"XResolution": 300, "YResolution": 300}, {"FocalLengthIn35mmFilm": 36})
    assert photo.metadata == Metadata(("Studio",), "Mine", dpi=(300, 300))
    assert photo.focal_length == pytest.approx(1)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_exif_text_keeps_its_accents(encoding):
    assert opened(main={"Copyright": "© Café".encode(encoding)}).metadata.copyright == "© Café"


def test_iptc_and_png_text_are_read():
    record = b"\x1c\x02\x50\x00\x06Studio\x1c\x02\x74\x00\x04Mine"
    resource = b"Photoshop 3.0\x008BIM\x04\x04\x00\x00" + len(record).to_bytes(4) + record
    segment = b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Studio")
    text.add_text("Copyright", "Mine")
    for content in (saved(PIXELS, extra=segment), saved(PIXELS, "PNG", pnginfo=text)):
        assert decode(io.BytesIO(content)).metadata == Metadata(("Studio",), "Mine")


def test_the_chosen_resolution_wins_and_turns_with_the_photo():
    assert opened(main={"XResolution": 300, "YResolution": 300}, dpi=(72, 72)).metadata.dpi == (300, 300)
    assert opened(main={"XResolution": 72, "YResolution": 72}, dpi=(240, 240)).metadata.dpi == (240, 240)
    assert opened(main={"Orientation": 6}, dpi=(100, 200)).metadata.dpi == (200, 100)


@pytest.mark.parametrize(
    ("camera", "focal"),
    [
        ({"FocalLengthIn35mmFilm": 18, "ExifImageWidth": 4000, "ExifImageHeight": 6000}, 0.5),
        ({"FocalLengthIn35mmFilm": 18, "ExifImageWidth": 60, "ExifImageHeight": 60}, None),
        ({"FocalLength": 48.0, "FocalPlaneXResolution": 25.0, "FocalPlaneResolutionUnit": 3}, 2),
        ({"FocalLength": 48.0, "FocalPlaneXResolution": 6350.0, "ExifImageWidth": 6000, "ExifImageHeight": 4000}, 2),
        ({"FocalLength": 4.0, "FocalPlaneXResolution": 6350.0}, None),
        ({"FocalLength": 48.0}, None),
        ({"FocalLengthIn35mmFilm": 0}, None),
        ({"FocalLengthIn35mmFilm": 65535}, None),
    ],
)
def test_focal_length_is_in_longer_sides_or_unknown(camera, focal):
    assert opened(main={"Orientation": 6}, camera=camera).focal_length == pytest.approx(focal)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.binary(max_size=40))
def test_damaged_tags_do_not_cost_the_photo(noise):
    content = saved(PIXELS, xmp=b"<x:xmpmeta " + noise, exif=b"Exif\0\0II*\0\x08\0\0\0" + noise)
    assert decode(io.BytesIO(content)).size == (60, 40)


def test_a_stored_scene_keeps_the_notes_and_the_focal_length():
    def stored(photo):
        scene = Scene.load(io.BytesIO(Scene.of(photo, None).dump()), None)
        return scene.notes, scene.focal_length

    assert stored(Photo(PIXELS, notes=("A note.",), focal_length=0.75)) == (["A note."], 0.75)
    assert stored(Photo(PIXELS)) == ([], None)


def test_real_files_give_their_tags(shared):
    own = read(shared / "cases/own_credit.jpg").metadata
    assert (own.creators, own.copyright) == (("Example Studio",), "All rights reserved, Example Studio")
    assert len(own.panorama) == 7
    assert read(shared / "cases/print_dpi.jpg").metadata.dpi == (300, 300)
    assert read(shared / "photos/lund_01.jpg").focal_length == pytest.approx(1.01, abs=0.01)
    assert read(shared / "formats/flower.webp").focal_length == pytest.approx(3, abs=0.01)
