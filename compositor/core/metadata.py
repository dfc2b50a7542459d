"""Reads what a photo's owner put in its file, and the focal length, from XMP, EXIF and IPTC.

Only the tags named here are read, so GPS, dates and serial numbers cannot reach an export.
"""

import math
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any
from xml.etree import ElementTree

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from compositor.core.geometry import Size

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
}
MAX_TEXT = 2000
"""Characters kept of each field. A JPEG has 64 kB for all of them and the people's credits."""
TAG_DAMAGE = (OSError, ValueError, TypeError, LookupError, SyntaxError, struct.error)
"""What Pillow and the XML parser raise for damaged tags."""

_PANORAMA_TAGS = (
    *("ProjectionType", "UsePanoramaViewer", "FullPanoWidthPixels", "FullPanoHeightPixels"),
    *("CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels", "CroppedAreaLeftPixels", "CroppedAreaTopPixels"),
    *("PoseHeadingDegrees", "PosePitchDegrees", "PoseRollDegrees"),
    *("InitialViewHeadingDegrees", "InitialViewPitchDegrees", "InitialViewRollDegrees"),
    *("InitialHorizontalFOVDegrees", "InitialVerticalFOVDegrees", "InitialCameraDolly"),
)
_IPTC_CREATOR = (2, 80)
_IPTC_CREDIT = (2, 110)
_IPTC_COPYRIGHT = (2, 116)
_UNSET_DPI = (72, 72)
"""What programs write when nobody chose a resolution."""
_DPI_RANGE = (2, 32_767)
"""1 stands for no resolution, and a PSD can hold no more than this."""
_MM_PER_INCH = 25.4
_MM_PER_UNIT = {2: _MM_PER_INCH, 3: 10, 4: 1, 5: 0.001}
"""By EXIF's code for the unit of a resolution."""
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_FOCAL_RANGE = (0.25, 35)
"""In longer sides: about 9 to 1,200 mm on 35 mm film, the range of lenses that keep lines straight."""
_SENSOR_RANGE_MM = (3, 60)
"""The longer side, from a small phone's to medium format."""
_ASPECT_TOLERANCE = 0.01
"""By eye: more than rounding changes the shape of a resized photo."""


@dataclass(frozen=True)
class Metadata:
    """What every export keeps of the user's file."""

    creators: tuple[str, ...] = ()
    copyright: str = ""
    credit: str = ""
    usage_terms: str = ""
    rights_url: str = ""
    dpi: tuple[float, float] | None = None
    """Across and down the upright photo."""
    panorama: tuple[tuple[str, str], ...] = ()
    """Names and values of GPano tags."""


class Tags:
    """The tags of an image that is loaded but not yet turned upright. Damaged tags count as absent."""

    def __init__(self, image: Image.Image) -> None:
        self._size: Size = image.size
        self._info = dict(image.info)
        self._exif: dict[int, Any] = {}
        self._iptc: dict[tuple[int, int], Any] = {}
        self._xmp = ElementTree.Element("none")
        with suppress(*TAG_DAMAGE):
            self._exif.update(image.getexif())
            self._exif.update(image.getexif().get_ifd(ExifTags.IFD.Exif))
        with suppress(*TAG_DAMAGE):
            if isinstance(image, ImageFile.ImageFile):
                self._iptc = IptcImagePlugin.getiptcinfo(image) or {}
        with suppress(*TAG_DAMAGE):
            self._xmp = ElementTree.fromstring(_text(image.info.get("xmp"), limit=None))

    def metadata(self) -> Metadata:
        """XMP comes first, then EXIF, then IPTC, and last a PNG's own text."""
        creators = self._xmp_values("dc:creator") or _texts(self._exif.get(ExifTags.Base.Artist))
        creators = creators or _texts(self._iptc.get(_IPTC_CREATOR)) or _texts(self._info.get("Author"))
        rights = self._xmp_values("dc:rights") + _texts(self._exif.get(ExifTags.Base.Copyright))
        rights += _texts(self._iptc.get(_IPTC_COPYRIGHT)) + _texts(self._info.get("Copyright"))
        return Metadata(
            creators=tuple(creators),
            copyright=_first(rights),
            credit=_first(self._xmp_values("photoshop:Credit") + _texts(self._iptc.get(_IPTC_CREDIT))),
            usage_terms=_first(self._xmp_values("xmpRights:UsageTerms")),
            rights_url=_first(self._xmp_values("xmpRights:WebStatement")),
            dpi=self._dpi(),
            panorama=self._panorama(),
        )

    def focal_length(self) -> float | None:
        """As a multiple of the longer side. None if it is absent or implausible, or the frame is not the camera's."""
        recorded = self._number(ExifTags.Base.ExifImageWidth), self._number(ExifTags.Base.ExifImageHeight)
        if all(recorded) and not math.isclose(_aspect(recorded), _aspect(self._size), rel_tol=_ASPECT_TOLERANCE):
            return None
        if self._panorama() or _first(self._xmp_values("crs:HasCrop")).lower() == "true":
            return None
        if equivalent := self._number(ExifTags.Base.FocalLengthIn35mmFilm):
            focal = equivalent / _FILM_DIAGONAL_MM * math.hypot(*self._size) / max(self._size)
        elif resolution := self._number(ExifTags.Base.FocalPlaneXResolution):
            sensor = (max(recorded) or max(self._size)) / resolution * self._mm(ExifTags.Base.FocalPlaneResolutionUnit)
            if not _within(sensor, _SENSOR_RANGE_MM):
                return None
            focal = self._number(ExifTags.Base.FocalLength) / sensor
        else:
            return None
        return focal if _within(focal, _FOCAL_RANGE) else None

    def _panorama(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, values[0]) for name in _PANORAMA_TAGS if (values := self._xmp_values(f"GPano:{name}")))

    def _dpi(self) -> tuple[float, float] | None:
        """The file's header and its EXIF can disagree, and then the one that somebody chose counts."""
        unit = self._mm(ExifTags.Base.ResolutionUnit) / _MM_PER_INCH
        stated = [tuple(map(_positive, self._info.get("dpi") or (0, 0)))]
        if unit:
            stated.append(tuple(self._number(t) / unit for t in (ExifTags.Base.XResolution, ExifTags.Base.YResolution)))
        # A PNG counts whole pixels per metre, so its 300 dpi reads as 299.9994.
        usable = [(round(x, 1), round(y, 1)) for x, y in stated if _within(x, _DPI_RANGE) and _within(y, _DPI_RANGE)]
        dpi = min(usable, key=lambda pair: pair == _UNSET_DPI, default=None)
        sideways = self._exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return dpi[::-1] if dpi and sideways else dpi

    def _number(self, tag: int) -> float:
        return _positive(self._exif.get(tag))

    def _mm(self, unit_tag: int) -> float:
        """The length of the unit that this tag names: an inch by default, and 0 for no known unit."""
        return _MM_PER_UNIT.get(self._exif.get(unit_tag, 2), 0)

    def _xmp_values(self, name: str) -> list[str]:
        """XMP writes a property as an attribute, as an element, or as an element that holds a list."""
        prefix, local_name = name.split(":")
        tag = f"{{{NAMESPACES[prefix]}}}{local_name}"
        values: list[str | None] = []
        for root in self._xmp.iter(f"{{{NAMESPACES['rdf']}}}RDF"):
            for subject in root:
                values.append(subject.get(tag))
                for element in subject.findall(tag):
                    values += [item.text for item in element.findall("*/rdf:li", NAMESPACES) or [element]]
        return _texts(values)


def _text(value: Any, limit: int | None = MAX_TEXT) -> str:
    """EXIF and IPTC text is UTF-8 or Latin-1, and seldom says which. Pillow reads EXIF's as Latin-1."""
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    if not isinstance(text, str):
        return ""
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return xml_safe(text).strip()[:limit]


def xml_safe(text: str) -> str:
    """The text with a space for each character that XML forbids."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def _texts(value: Any) -> list[str]:
    """The texts in a value or a list of values that are not empty, up to MAX_TEXT characters in all."""
    texts: list[str] = []
    for item in value if isinstance(value, list) else [value]:
        if text := _text(item, max(MAX_TEXT - sum(map(len, texts)), 0)):
            texts.append(text)
    return texts


def _first(texts: list[str]) -> str:
    return texts[0] if texts else ""


def _positive(value: Any) -> float:
    """0 for anything but a positive, finite number."""
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else 0


def _within(value: float, limits: tuple[float, float]) -> bool:
    return limits[0] <= value <= limits[1]


def _aspect(size: tuple[float, float]) -> float:
    return max(size) / min(size)
