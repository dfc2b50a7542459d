"""How a picture and each of its people are lit: the settings that a document keeps. Colours run from 0 to 1."""

from compositor.core.frozen import Frozen

Rgb = tuple[float, float, float]


class Colour(Frozen):
    """Applied to encoded sRGB: scale the saturation, then `lift + gain * value ** gamma`, then bend by `contrast`."""

    gain: Rgb = (1, 1, 1)
    lift: Rgb = (0, 0, 0)
    gamma: float = 1
    saturation: float = 1
    contrast: Rgb = (0, 0, 0)
    """From -1 to 1: an S-curve that keeps black, mid-grey and white, and steepens the middle by half this much."""


class Look(Frozen):
    """What was matched to the place where a person stands."""

    colour: Colour = Colour()
    bounce: Rgb = (0, 0, 0)
    """How much brighter their feet are made than their head, in log units: the ground's light against the sky's."""
    blur: float = 0
    """A Gaussian's sigma, in pixels."""
    sharpen: float = 0
    """The amount of an unsharp mask."""
    clarity: float = 0
    """The amount of a wide unsharp mask, which deepens folds and the shading of limbs."""
    own_clarity: float = 0
    """The `clarity` that a relief makes needless. `Light.folds` adds this much for each unit above 1, or takes it."""
    oversampled: bool = True
    """Whether they are coloured and lit at 1.5 to 3 times the size that they are drawn at, or else at that size."""
    rows: int = 400
    """A cut-out and its shadow are not worked on at more rows than this, unless the person is drawn that large."""
    grain: float = 0
    """The standard deviation of added noise."""
    sunlit: float = 1
    """How much of the sun reaches them: 0 in the shade."""
    side_light: float | None = None
    """How much brighter, in log units, their own photo's light made a surface that faces right.

    It is taken out, and the picture's light put in. With None they keep the light that they came with.
    """
    relief: str = ""
    """Their shape and their own light, from `core.relief`. Without it the outline and `side_light` stand in."""
    footing: float = 0
    """How high grass, sand or snow covers their shoes, in heights of the person."""
    gloss: float = 0
    """From 0 to 1: whether the ground at their feet reflects."""


class Light(Frozen):
    """One for the whole photo."""

    direction: float = 0
    """Where shadows fall on the ground, in degrees: 0 to the right, 90 towards the camera."""
    length: float = 0.7
    """In heights of the person."""
    softness: float = 0.025
    """The blur at a shadow's far end, in heights of the person."""
    strength: float = 0
    """Of the cast shadow."""
    tint: Rgb = (0, 0, 0)
    """What a shadow of full strength multiplies the ground by."""
    by_hand: bool = False
    """A sun that the user set shines on everybody, and outlasts a change of background."""
    contact: float = 1
    """Scales the darkening around the feet."""
    contact_profile: tuple[float, float, float, float, float] = (0.4, 0.2, 0.05, 0.03, 0)
    """That darkening in log units, for each of `render.contact.contact_shapes`."""
    wall_shade: float = 0
    """The most darkening, in log units, of walls and furniture right beside a person. `contact` scales it too."""
    walls: float = 1
    """Scales `wall_shade`."""
    folds: float = 1
    """Scales each person's `Look.clarity`."""
    relight: float = 1
    """Scales the change from each person's own lit side to this light's."""
    modelling: tuple[float, float] = (0, 0.6)
    """How much brighter the side that faces the light is, in log units: in the shade, and in the sun."""
    reflection: float = 0
    """The opacity of a reflection at the feet."""
    roughness: float = 0.02
    """The blur at a reflection's far end, in heights of the person."""
    reflection_by_hand: bool = False
    """A reflection that the user set shows under everybody, and not only on ground that looks glossy."""
