"""Writes an export's XMP and EXIF: the photo's own metadata, the people's credits and the composite mark."""

from collections.abc import Iterable
from xml.sax.saxutils import escape

from PIL import ExifTags, Image

from compositor.core.document import Document
from compositor.core.metadata import NAMESPACES, Metadata, xml_safe

COMPOSITE = "http://cv.iptc.org/newscodes/digitalsourcetype/composite"


def xmp(own: Metadata, document: Document | None, attribution: str | None = None) -> bytes:
    """An XMP packet; empty if there is nothing to say. The creator and the copyright are the user's alone.

    `attribution` stands in for the document's.
    """
    fields = {f"GPano:{name}": _text(value) for name, value in own.panorama}
    credit = [own.credit]
    terms = [own.usage_terms]
    rights_url = own.rights_url
    if document:
        fields |= {"Iptc4xmpExt:DigitalSourceType": COMPOSITE, "xmp:CreatorTool": "Passerby"}
        credit.append(attribution or document.attribution)
        terms.append(document.terms)
        if document.binding_licence and not rights_url:
            rights_url = document.binding_licence.url
    fields |= {
        "dc:creator": _sequence(own.creators),
        "dc:rights": _in_default_language(own.copyright),
        "photoshop:Credit": _text("\n".join(filter(None, credit))),
        "xmpRights:UsageTerms": _in_default_language("\n".join(filter(None, terms))),
        "xmpRights:WebStatement": _text(rights_url),
    }
    properties = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items() if value)
    if not properties:
        return b""
    declarations = " ".join(f'xmlns:{name}="{url}"' for name, url in NAMESPACES.items() if f"<{name}:" in properties)
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">'
        f'<rdf:Description rdf:about="" {declarations}>{properties}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def exif(own: Metadata) -> bytes:
    """The creator and the copyright, for programs that do not read XMP; empty if there is neither."""
    tags = Image.Exif()
    for tag, text in ((ExifTags.Base.Artist, "; ".join(own.creators)), (ExifTags.Base.Copyright, own.copyright)):
        if text:
            tags[tag] = text.encode()
    if tags and own.dpi:
        # EXIF without a resolution means 72 dpi, whatever the file's header says.
        tags[ExifTags.Base.XResolution], tags[ExifTags.Base.YResolution] = own.dpi
        tags[ExifTags.Base.ResolutionUnit] = 2
    return tags.tobytes() if tags else b""


def _text(text: str) -> str:
    return escape(xml_safe(text))


def _sequence(texts: Iterable[str]) -> str:
    items = "".join(f"<rdf:li>{_text(text)}</rdf:li>" for text in texts)
    return f"<rdf:Seq>{items}</rdf:Seq>" if items else ""


def _in_default_language(text: str) -> str:
    return f'<rdf:Alt><rdf:li xml:lang="x-default">{_text(text)}</rdf:li></rdf:Alt>' if text else ""
