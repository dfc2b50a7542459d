import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import ExifTags, Image

from compositor.core.licences import Licence
from compositor.core.photo import Photo, decode
from compositor.export import flat
from tests.drawings import document, person, saved

PIXELS = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)


@pytest.mark.parametrize("format", ["jpg", "png"])
def test_a_file_carries_the_mark_the_credits_and_the_licence(format):
    people = person(source="https://example.org/?a=<1>&b"), person(licence=Licence.BY_NC)
    packet = Image.open(io.BytesIO(flat.encode(Photo(PIXELS), document(*people), format))).info["xmp"]
    fields = {node.tag.rpartition("}")[2]: node.text for node in ElementTree.fromstring(packet).iter()}
    assert fields["DigitalSourceType"] == "http://cv.iptc.org/newscodes/digitalsourcetype/composite"
    assert "https://example.org/?a=<1>&b" in fields["Credit"]
    assert fields["WebStatement"] == Licence.BY_NC.url


@pytest.mark.parametrize("format", ["jpg", "png"])
def test_camera_and_gps_data_are_dropped(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Telltale"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    content = flat.encode(decode(io.BytesIO(saved(PIXELS, exif=exif))), document(), format)
    assert b"Telltale" not in content
    assert not Image.open(io.BytesIO(content)).getexif()


def test_png_is_lossless_and_keeps_alpha():
    back = decode(io.BytesIO(flat.encode(Photo(PIXELS, PIXELS[..., 0]), document(), "png")))
    assert (back.pixels == PIXELS).all()
    assert (back.alpha == PIXELS[..., 0]).all()
