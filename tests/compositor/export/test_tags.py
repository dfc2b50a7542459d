import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import ExifTags, Image
from psd_tools import PSDImage
from psd_tools.constants import Resource

from compositor.core.licences import Licence
from compositor.core.metadata import Metadata
from compositor.core.photo import Photo, decode
from compositor.export import WRITERS
from compositor.export.flat import ExportSource
from compositor.render.picture import Renderer
from tests.drawings import document, figure, person, saved

PIXELS = np.zeros((200, 300, 3), np.uint8)
OWN = Metadata(
    creators=("Café <Studio> & Co", "写真館"),
    copyright="© Café, all rights reserved",
    credit="Example Agency",
    usage_terms="Ask first.",
    rights_url="https://example.org/terms?a&b",
    dpi=(300, 240),
    panorama=(("ProjectionType", "equirectangular"), ("FullPanoWidthPixels", "2560")),
)


def exported(format, *licences, photo=None):
    people = [person(licence=licence) for licence in licences]
    source = ExportSource(document(*people), photo or Photo(PIXELS), Renderer(lambda _: figure()), "picture.jpg")
    return WRITERS[format](source)


def metadata(content):
    return decode(io.BytesIO(content)).metadata


@pytest.mark.parametrize("licence", [Licence.CC0, Licence.PUBLIC, Licence.BY, Licence.BY_4, Licence.OWN])
def test_a_free_licence_is_stated_for_the_person_and_not_for_the_picture(licence):
    said = metadata(exported("jpg", licence))
    assert said == Metadata(credit=said.credit)
    assert licence in said.credit
    assert "under" not in said.credit
    assert document(person(licence=licence)).summary()["licence"] is None
    data = json.loads(exported("coco", licence))
    assert data["images"][0]["license"] is None
    assert data["licenses"][data["annotations"][0]["license"] - 1]["name"] == licence


@pytest.mark.parametrize("licence", [Licence.BY_NC, Licence.BY_SA, Licence.BY_NC_SA_4])
def test_non_commercial_and_share_alike_bind_the_picture(licence):
    said = metadata(exported("jpg", Licence.BY, licence))
    assert said.rights_url == licence.url
    assert ("non-commercial" in said.usage_terms) == ("NC" in licence)
    assert (f"only under {licence}" in said.usage_terms) == ("SA" in licence)


def test_an_unknown_licence_does_not_hide_a_non_commercial_one():
    terms = metadata(exported("jpg", Licence.UNKNOWN, Licence.BY_NC)).usage_terms
    assert "non-commercial" in terms
    assert "unknown" in terms


@pytest.mark.parametrize("format", ["jpg", "png"])
def test_a_picture_keeps_the_owners_metadata(format):
    content = exported(format, photo=Photo(PIXELS, metadata=OWN))
    assert metadata(content) == OWN
    assert (
        Image.open(io.BytesIO(content)).getexif()[ExifTags.Base.Copyright].encode("latin-1").decode() == OWN.copyright
    )


def test_peoples_credits_join_the_owners_in_every_layer():
    files = ZipFile(io.BytesIO(exported("zip", Licence.BY_NC, photo=Photo(PIXELS, metadata=OWN))))
    (said,) = {metadata(files.read(name)) for name in files.namelist() if name.endswith(".png")}
    assert (said.creators, said.copyright, said.dpi) == (OWN.creators, OWN.copyright, OWN.dpi)
    assert said.credit.startswith("Example Agency\nA composite picture.")
    assert said.usage_terms == "Ask first.\nThe picture is for non-commercial use only."


def test_a_psd_keeps_the_owners_metadata():
    resources = PSDImage.open(io.BytesIO(exported("psd", photo=Photo(PIXELS, metadata=OWN)))).image_resources
    resolution = resources.get_data(Resource.RESOLUTION_INFO)
    assert (resolution.horizontal / 2**16, resolution.vertical / 2**16) == OWN.dpi
    assert metadata(saved(PIXELS, xmp=resources.get_data(Resource.XMP_METADATA), dpi=OWN.dpi)) == OWN


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "exr", "psd", "zip"])
def test_gps_and_serial_numbers_go_while_the_creator_stays(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Example Studio"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.BodySerialNumber: "Telltale"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "Telltale"}
    xmp = (
        b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<r:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="Telltale"/></r:RDF>'
    )
    content = exported(format, photo=decode(io.BytesIO(saved(PIXELS, exif=exif, xmp=xmp))))
    assert b"Example Studio" in content
    assert b"Telltale" not in content


def test_a_tiff_keeps_the_owners_metadata():
    assert metadata(exported("tif", photo=Photo(PIXELS, metadata=OWN))) == OWN
