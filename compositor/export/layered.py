"""The renderer's layers, kept apart: as a Photoshop file, and as a ZIP of PNGs."""

import io
import struct
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import PixelLayer
from psd_tools.constants import BlendMode, Resource
from psd_tools.psd.image_resources import ImageResource

from compositor.core.geometry import Box
from compositor.core.photo import PhotoError
from compositor.export import tags
from compositor.export.flat import ExportSource, encode, to_image
from compositor.render.layers import Layer
from compositor.render.picture import merged, shadow_layer, shadow_tint, unhidden_part

_PSD_SIDE = 30_000


def psd(source: ExportSource) -> bytes:
    document = source.document
    photo = source.background
    if max(photo.size) > _PSD_SIDE:
        raise PhotoError(f"A PSD cannot have a side longer than {_PSD_SIDE:,} pixels. Use the ZIP of layers.")
    file = PSDImage.frompil(to_image(source.picture).convert("RGBA"))
    PixelLayer.frompil(to_image(photo), file, "Background")

    strength = source.renderer.shadows(document)[0]
    window = Box.around(strength) if strength.any() else Box(0, 0, 1, 1)
    shadows = Image.new("RGB", window.crop(strength).shape[::-1], shadow_tint(document))
    shadows.putalpha(Image.fromarray(window.crop(strength)))
    PixelLayer.frompil(shadows, file, "Shadows", int(window.y0), int(window.x0)).blend_mode = BlendMode.MULTIPLY

    if reflections := list(source.renderer.reflections(document, photo.profile)):
        layer = merged(reflections)
        PixelLayer.frompil(Image.fromarray(layer.rgba), file, "Reflections", int(layer.window.y0), int(layer.window.x0))

    for person, layer, _ in source.renderer.figures(document, photo.profile):
        group = file.create_group(name=f"Person {person.id}", blend_mode=BlendMode.NORMAL, open_folder=False)
        PixelLayer.frompil(
            Image.fromarray(layer.rgba), group, person.segment, int(layer.window.y0), int(layer.window.x0)
        )
        # The mask spans the picture, so that the object still hides a person who is moved in Photoshop.
        if (unhidden := unhidden_part(document, person, Box(0, 0, *photo.size))) is not None:
            group.create_mask(Image.fromarray(unhidden), 0, 0)

    resources = {
        Resource.XMP_METADATA: tags.xmp(photo.metadata, document),
        Resource.EXIF_DATA_1: tags.exif(photo.metadata).removeprefix(b"Exif\0\0"),
        Resource.ICC_PROFILE: photo.profile,
        Resource.RESOLUTION_INFO: photo.metadata.dpi and _resolution_info(photo.metadata.dpi),
    }
    for key, data in resources.items():
        if data:
            file.image_resources[key] = ImageResource(key=key, data=data)
    content = io.BytesIO()
    # `save` would flatten the layers again, slowly, to replace the picture that the file was made from.
    file.low_level.write(content)
    return content.getvalue()


def _resolution_info(dpi: tuple[float, float]) -> bytes:
    """Photoshop's record: for each axis, pixels per inch in 16.16 fixed point, and two codes for showing inches."""
    return b"".join(struct.pack(">IHH", round(value * 2**16), 1, 1) for value in dpi)


def archive(source: ExportSource) -> bytes:
    """Stacked in the order of their names, with normal blending, the PNGs give the picture."""
    document = source.document
    photo = source.background
    content = io.BytesIO()

    def whole(layer: Layer) -> bytes:
        """A PNG of the layer in its place on a transparent canvas of the photo's size."""
        alpha = np.zeros(photo.size[::-1], np.uint8)
        canvas = replace(photo, pixels=np.zeros_like(photo.pixels), alpha=alpha)
        np.copyto(layer.window.crop(canvas.pixels), layer.colour, where=layer.alpha[..., None] > 0)
        layer.window.crop(alpha)[:] = layer.alpha
        return encode(canvas, document, "png")

    with ZipFile(content, "w") as files:
        files.writestr("00-background.png", encode(photo, document, "png"))
        strength = source.renderer.shadows(document)[0]
        files.writestr("01-shadows.png", whole(shadow_layer(document, photo, Box(0, 0, *photo.size), strength)))
        if reflections := list(source.renderer.reflections(document, photo.profile)):
            files.writestr("01b-reflections.png", whole(merged(reflections)))
        for number, figure in enumerate(source.renderer.figures(document, photo.profile), 2):
            files.writestr(f"{number:02}-person-{figure.person.id}.png", whole(figure.shown))
        files.writestr("document.json", document.model_dump_json(indent=1))
        files.writestr("credits.txt", document.attribution + "\n")
    return content.getvalue()
