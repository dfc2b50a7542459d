"""Encodes pictures. Only the colour profile, the credits and the composite mark go in: no camera data, no GPS."""

import io
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image, PngImagePlugin

from compositor.document import Document
from compositor.geometry import shrink
from compositor.photo import Photo, flatten

FORMATS = ("jpg", "png")
PREVIEW_SIDE = 1600
COMPOSITE = "http://cv.iptc.org/newscodes/digitalsourcetype/composite"
_NAMESPACES = {
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "dc": "http://purl.org/dc/elements/1.1/",
}


def encode(picture: Photo, document: Document | None, format: str) -> bytes:
    """A JPEG or PNG file. JPEG has no alpha, so transparent parts become white."""
    content, packet = io.BytesIO(), xmp(document) if document else ""
    if format == "jpg":
        image = Image.fromarray(flatten(picture))
        image.save(content, "JPEG", quality=93, subsampling=0, icc_profile=picture.profile, xmp=packet.encode())
    else:
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", packet)
        image = Image.fromarray(picture.pixels if picture.alpha is None else np.dstack([picture.pixels, picture.alpha]))
        image.save(content, "PNG", compress_level=1, icc_profile=picture.profile, pnginfo=text)
    return content.getvalue()


def preview(picture: Photo, document: Document | None = None) -> bytes:
    """A JPEG for the screen."""
    return encode(Photo(shrink(flatten(picture), PREVIEW_SIDE), None, picture.profile), document, "jpg")


def xmp(document: Document) -> str:
    fields = {"Iptc4xmpExt:DigitalSourceType": COMPOSITE, "xmp:CreatorTool": "Passerby"}
    if licence := document.licence:
        credit = escape(f"People cut out and adapted from: {'; '.join(map(str, document.credits))}")
        fields |= {
            "photoshop:Credit": credit,
            "dc:rights": f'<rdf:Alt><rdf:li xml:lang="x-default">{licence}. {credit}</rdf:li></rdf:Alt>',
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
