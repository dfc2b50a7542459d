"""Turns the analysis of a photo's light and ground into the settings that a document keeps."""

import numpy as np
from scipy.special import i0e, i1e

from compositor.analysis.camera import camera
from compositor.analysis.gloss import gloss
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light, shade, shadow_colour
from compositor.analysis.surfaces import ground_of, surfaces
from compositor.analysis.tone import tone_of
from compositor.core.document import Document
from compositor.core.geometry import resize
from compositor.core.light import Light
from compositor.core.masks import Mask
from compositor.lighting.measured import measured
from compositor.networks.classes import GROUNDS

_SUN_SETTINGS = ("direction", "length", "softness", "strength", "tint", "by_hand")
_REFLECTION_SETTINGS = ("reflection", "roughness", "reflection_by_hand")
_PENUMBRA = 0.02
"""The blur at the far end of a shadow one height long. The sun's width gives 0.008, but blind rankings prefer more."""
_SURELY_SUNNY = 0.9
"""Below this probability the sun may be hazy, and its shadows are fainter. By eye."""
_UNDER_SOLES = 0.5
"""The darkening right at the soles, in log units. By eye: COCO's loose outlines hide it from measurement."""
_WALL_SHADE = 0.8
"""By eye. Outdoors there is none, since what is not ground there is often no wall either."""
SOFT_LENGTH = 1.2
"""The shadow length, in heights, that is assumed without sun: that of a window, or the bright side of the sky."""


def light_of(scene: Scene) -> Light:
    """The light as estimated from the photo. Without direct sun, its `strength` is 0 and it casts no shadow."""
    main = main_light(scene)
    # The mean of the cosine of the direction's error: soft light models a body only as far as its side is known.
    agreement = i1e(main.certainty) / i0e(main.certainty)
    from_sky, from_sun = measured()["modelling"]
    profile = measured()["contact"].astype(float)
    profile[0] = max(profile[0], _UNDER_SOLES)
    reflection, roughness = gloss(scene)
    is_indoors = GROUNDS[surfaces(scene)[..., : len(GROUNDS)].sum((0, 1)).argmax()] == "floor"
    light = Light(
        direction=round(main.direction, 1),
        length=SOFT_LENGTH,
        contact_profile=profile.round(3).tolist(),
        modelling=(round(float(from_sky * agreement), 3), round(float(from_sun), 3)),
        wall_shade=_WALL_SHADE if is_indoors and not main.is_sunny else 0,
        reflection=reflection,
        roughness=roughness,
    )
    if not main.is_sunny:
        return light
    darkening = 1 - np.array(shadow_colour(scene))
    if tone_of(scene) is not None:
        darkening[:] = darkening.mean()
    return light.but(
        length=round(main.length, 2),
        softness=round(_PENUMBRA * float(np.hypot(1, main.length)), 3),
        strength=round(float(darkening.max() * min(main.sun / _SURELY_SUNNY, 1)), 2),
        tint=(1 - darkening / darkening.max()).round(3).tolist(),
    )


def with_scene_light(document: Document, scene: Scene) -> Document:
    """The document with this scene's light, ground and shade. A light that was set by hand stays."""
    light = light_of(scene)
    if old := document.light:
        kept = ["contact", "walls", "relight", "folds"]
        if old.by_hand:
            kept += _SUN_SETTINGS
        if old.reflection_by_hand:
            kept += _REFLECTION_SETTINGS
        light = light.but(**{name: getattr(old, name) for name in kept})
    shaded = shade(scene) > 0.5
    return document.but(
        light=light,
        ground=Mask.of(resize(ground_of(surfaces(scene)), scene.size) > 0.35),
        shade=Mask.of(shaded) if shaded.any() else None,
    )


def with_scene_camera(document: Document, scene: Scene) -> Document:
    """The document with this scene's camera, unless it has one."""
    return document.but(camera=document.camera or camera(scene))


def without_light(document: Document, scene: Scene) -> Document:
    """For a method that only pastes: the document with no camera, ground or shade, and only a sun set by hand."""
    light = document.light if document.light and document.light.by_hand else None
    return document.but(light=light, camera=None, ground=None, shade=None)
