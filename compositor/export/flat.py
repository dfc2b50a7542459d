"""Encodes pictures. Only the colour profile, the credits and the composite mark go in: no camera data, no GPS."""

import io
from dataclasses import dataclass
from functools import cached_property
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image, PngImagePlugin

from compositor.core.document import Document
from compositor.core.photo import Photo, flatten, shrunk
from compositor.render.picture import Renderer

PREVIEW_SIDE = 1600
COMPOSITE = "http://cv.iptc.org/newscodes/digitalsourcetype/composite"
_NAMESPACES = {
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "dc": "http://purl.org/dc/elements/1.1/",
}


@dataclass(frozen=True)
class ExportSource:
    """What is being exported."""

    document: Document
    photo: Photo
    renderer: Renderer
    name: str
    """Of the picture's file, for annotations to refer to."""

    @cached_property
    def background(self) -> Photo:
        return self.renderer.background(self.document, self.photo)

    @cached_property
    def picture(self) -> Photo:
        return self.renderer.render(self.document, self.photo)


def to_image(photo: Photo) -> Image.Image:
    return Image.fromarray(photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha]))


def encode(picture: Photo, document: Document | None, format: str) -> bytes:
    """A JPEG or PNG file. JPEG has no alpha, so transparent parts become white."""
    content, packet = io.BytesIO(), xmp(document) if document else ""
    if format == "jpg":
        image = Image.fromarray(flatten(picture))
        image.save(content, "JPEG", quality=93, subsampling=0, icc_profile=picture.profile, xmp=packet.encode())
    else:
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", packet)
        to_image(picture).save(content, "PNG", compress_level=1, icc_profile=picture.profile, pnginfo=text)
    return content.getvalue()


def preview(document: Document, photo: Photo, renderer: Renderer) -> bytes:
    """A JPEG for the screen, drawn at that size. `photo` may already be shrunk."""
    small = shrunk(photo, PREVIEW_SIDE)
    return encode(renderer.render(document.resized(small.size), small), document, "jpg")


def xmp(document: Document) -> str:
    fields = {"Iptc4xmpExt:DigitalSourceType": COMPOSITE, "xmp:CreatorTool": "Passerby"}
    if licence := document.licence:
        credit = escape(document.attribution)
        fields |= {
            "photoshop:Credit": credit,
            "dc:rights": f'<rdf:Alt><rdf:li xml:lang="x-default">{credit}</rdf:li></rdf:Alt>',
            "xmpRights:WebStatement": licence.url,
        }
    declarations = " ".join(f'xmlns:{prefix}="{url}"' for prefix, url in _NAMESPACES.items())
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declarations}>'
        + "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        + '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    )
