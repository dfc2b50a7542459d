"""A composition as a document: everything that the renderer needs, besides the photo and the pinned cut-outs.

Geometry is in the upright photo's pixels. Colours run from 0 to 1.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from compositor.geometry import Box, Point
from compositor.licences import Licence, Use, combined

MAX_PEOPLE = 20
MAX_SEED = 2**31 - 1
Rgb = tuple[float, float, float]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Brief(Frozen):
    """What the user asked for."""

    people: int
    use: Use = Use.PERSONAL
    method: str = "default"
    seed: int = 0
    silhouettes: bool = False


class Credit(Frozen):
    source: str
    licence: Licence

    def __str__(self) -> str:
        return f"{self.source} ({self.licence}, {self.licence.url})"


class Colour(Frozen):
    """Applied to encoded sRGB: scale the saturation, then `lift + gain * value ** gamma`."""

    gain: Rgb = (1, 1, 1)
    lift: Rgb = (0, 0, 0)
    gamma: float = 1
    saturation: float = 1


class Look(Frozen):
    colour: Colour = Colour()
    blur: float = 0
    """A Gaussian's sigma, in pixels."""
    sharpen: float = 0
    """The amount of an unsharp mask."""
    grain: float = 0
    """The standard deviation of added noise."""
    sunlit: float = 1
    """How much of the sun's shadow this person casts: 0 in the shade."""


class Person(Frozen):
    segment: str
    cutout: str
    """The stored name of an RGBA picture that never changes."""
    credit: Credit
    foot: Point
    """The middle of the box's bottom edge."""
    height: float
    aspect: float
    flip: bool = False
    look: Look = Look()

    @property
    def box(self) -> Box:
        return Box.standing(self.foot, self.height * self.aspect, self.height)


class Light(Frozen):
    """One for the whole photo."""

    horizon: float
    """A row, which tells how much the ground is foreshortened at each foot."""
    direction: float = 0
    """Where shadows fall on the ground, in degrees: 0 to the right, 90 towards the camera."""
    length: float = 0
    """In heights of the person."""
    softness: float = 0.05
    """The blur at a shadow's far end, in heights of the person."""
    strength: float = 0
    """Of the cast shadow."""
    ambient: float = 0.3
    """The strength of the soft pool around the feet."""
    tint: Rgb = (0, 0, 0)
    """What a shadow of full strength multiplies the ground by."""


class Document(Frozen):
    format: Literal[1] = 1
    width: int
    height: int
    brief: Brief
    light: Light | None = None
    """None draws no shadows."""
    people: list[Person]
    notes: list[str] = []

    @property
    def credits(self) -> list[Credit]:
        return list(dict.fromkeys(person.credit for person in self.people))

    @property
    def licence(self) -> Licence | None:
        return combined(credit.licence for credit in self.credits)

    def summary(self) -> dict[str, Any]:
        """What the command line and the API tell users."""
        people = [
            {
                "segment": person.segment,
                "box": [round(edge, 1) for edge in person.box],
                "foot": [round(value, 1) for value in person.foot],
                **person.credit.model_dump(mode="json"),
            }
            for person in self.people
        ]
        return {
            "width": self.width,
            "height": self.height,
            "people": people,
            "notes": self.notes,
            "licence": self.licence,
        }
