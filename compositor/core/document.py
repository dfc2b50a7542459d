"""A composition as a document: everything that the renderer needs, besides the photo and the pinned cut-outs.

Geometry is in the upright photo's pixels.
"""

from typing import Any, Literal

from pydantic import model_validator

from compositor.core.camera import Camera
from compositor.core.crowds import CrowdArea
from compositor.core.depth import Depth
from compositor.core.frozen import Frozen
from compositor.core.geometry import Box, Point, Size, Transform
from compositor.core.known import Known
from compositor.core.licences import Licence, Use, combined
from compositor.core.light import Light, Look
from compositor.core.masks import Mask
from compositor.core.outfit import Outfit
from compositor.core.plane import Plane

MAX_PEOPLE = 500
ADULT = 1.7
"""An adult's height in metres."""
MAX_SEED = 2**31 - 1
Style = Literal["photographic", "white", "dark", "translucent", "clay"]
Keypoints = tuple[tuple[float, float, int], ...]
"""COCO's 17: x and y as fractions of the cut-out, and 0 for unlabelled, 1 for hidden, 2 for visible."""
Quality = Literal["fast", "best"]
Cast = dict[str, tuple[str, ...]]
"""The allowed values of each tag that is named. `who.wanted` checks them."""
TagValues = tuple[tuple[str, str], ...]
"""Pairs of a tag's name and its value."""
_MIRRORED = {"left": "right", "right": "left"}


class Brief(Frozen):
    """What the user asked for."""

    people: int
    use: Use = Use.PERSONAL
    method: str = "default"
    seed: int = 0
    silhouettes: bool = False
    mine: bool = False
    """Cast from their private people alone."""
    quality: Quality = "fast"
    cast: Cast = {}
    """Only people with these tags are cast. `facing` is as they are drawn, so a flip may satisfy it."""
    cast_list: tuple[str, ...] = ()
    """Segments to cast first, in this order, so that several views keep the same people."""
    avoid: tuple[str, ...] = ()
    """Segments that were just shown. They are cast only if nobody else fits."""


class Credit(Frozen):
    source: str
    licence: Licence
    author: str = ""

    @property
    def origin(self) -> str:
        return ", ".join(filter(None, [self.author, self.source])) or "an unnamed source"

    def __str__(self) -> str:
        return f"{self.origin} ({', '.join(filter(None, [self.licence, self.licence.url]))})"


class Retouch(Frozen):
    """What the user set, on top of the look."""

    exposure: float = 0
    """In stops."""
    warmth: float = 0
    saturation: float = 1
    opacity: float = 1
    motion: float = 0
    """The length of a sideways blur, in heights of the person."""
    sharpness: float = 0
    """Below 0 blurs, and above 0 sharpens."""
    sunlit: float | None = None
    """In place of the look's."""
    footing: float | None = None
    """In place of the look's."""


class Person(Frozen):
    id: int
    segment: str
    cutout: str
    """The stored name of an RGBA picture that never changes."""
    credit: Credit
    tags: TagValues = ()
    """As they are in the pool: `facing` is that of the unflipped cut-out. See `shown_tags`."""
    keypoints: Keypoints = ()
    estimated: bool = False
    """Whether the keypoints are."""
    foot: Point
    anchor: Point = (0.5, 1)
    """Which point of the unflipped cut-out stands on `foot`, as fractions of it."""
    height: float
    aspect: float
    stature: float = 1
    """The cut-out's height over the person's standing height."""
    metres: float | None = None
    """The standing height of someone on a seat. Their feet may dangle or stretch out, so the ground cannot tell it."""
    flip: bool = False
    locked: bool = False
    outfit: Outfit | None = None
    """None keeps the colours of their clothes."""
    look: Look = Look()
    retouch: Retouch = Retouch()

    @property
    def footing(self) -> float:
        return self.look.footing if self.retouch.footing is None else self.retouch.footing

    @property
    def shown_tags(self) -> dict[str, str]:
        """Their tags, with `facing` as they are drawn."""
        tags = dict(self.tags)
        if self.flip and tags.get("facing") in _MIRRORED:
            tags["facing"] = _MIRRORED[tags["facing"]]
        return tags

    @property
    def box(self) -> Box:
        """Where the cut-out goes, before it leans with the photo's verticals."""
        width = self.height * self.aspect
        across = (0.5 - self.anchor[0]) * (-1 if self.flip else 1)
        middle = (self.foot[0] + across * width, self.foot[1] + (1 - self.anchor[1]) * self.height)
        return Box.standing(middle, width, self.height)


def _resized(person: Person, change: Transform) -> Person:
    """Not validated again, since every preview of a crowd does this for everybody."""
    detail = {"blur": person.look.blur * change.sy, "grain": person.look.grain * min(change.sy, 1)}
    place = {"foot": change.point(person.foot), "height": person.height * change.sy}
    return person.model_copy(update={**place, "look": person.look.model_copy(update=detail)})


class Occluder(Frozen):
    """An object in the photo that hides whoever stands farther away."""

    id: int
    mask: Mask
    base: float
    """The row at which it meets the ground."""
    automatic: bool = False
    """Added with an arrangement, so that people can stand behind it, and dropped with that arrangement."""


class Erasure(Frozen):
    """What is painted over a real person."""

    id: int
    patch: str
    """The stored name of an RGBA picture in the photo's own colours, opaque where it replaces the photo."""
    box: Box
    of_person: bool = True
    """False for a stroke of the clean-up brush."""


class Document(Frozen):
    format: Literal[2] = 2
    width: int
    height: int
    brief: Brief
    known: Known = Known()
    """What the user said of the photo."""
    depth: Depth | None = None
    """With a depth pass, whatever is nearer than a person hides them, and they can stand on other levels."""
    plane: Plane | None = None
    """None until something needs one: the paper's method does not."""
    camera: Camera | None = None
    """None draws people upright."""
    light: Light | None = None
    """None draws no shadows."""
    ground: Mask | None = None
    """Where the photo shows ground. Shadows climb whatever else they meet."""
    shade: Mask | None = None
    """The ground that is in shadow already, and that a person's shadow adds nothing to."""
    style: Style = "photographic"
    retouch: Retouch = Retouch()
    """What was set for the whole cast. Whoever is added starts with it; only a person's own is drawn."""
    people: list[Person]
    occluders: list[Occluder] = []
    erasures: list[Erasure] = []
    allowed: Mask | None = None
    """If there is one, people are placed only inside it."""
    forbidden: Mask | None = None
    areas: list[CrowdArea] = []
    """They are filled first, each to its density."""
    notes: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, content: Any) -> Any:
        """Format 1 drew a pool of shade around the feet, whose strength was the light's `ambient`."""
        if not (isinstance(content, dict) and content.get("format") == 1):
            return content
        light = content.get("light") and {name: value for name, value in content["light"].items() if name != "ambient"}
        return content | {"format": 2, "light": light}

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def far_to_near(self) -> list[Person]:
        return sorted(self.people, key=lambda person: self.base_at(person.foot))

    @property
    def cast_list(self) -> list[str]:
        """Everybody's segment, once, from the largest in the picture down: a `Brief.cast_list` for another view."""
        largest_first = sorted(self.people, key=lambda person: -person.height / person.stature)
        return list(dict.fromkeys(person.segment for person in largest_first))

    @property
    def credits(self) -> list[Credit]:
        return list(dict.fromkeys(person.credit for person in self.people))

    @property
    def licence(self) -> Licence | None:
        """The strictest among the people's. It need not apply to the picture: see `binding_licence`."""
        return combined({person.credit.licence for person in self.people})

    @property
    def binding_licence(self) -> Licence | None:
        """The NonCommercial or ShareAlike licence that restricts the whole picture, if there is one."""
        licences = {person.credit.licence for person in self.people}
        return combined(licence for licence in licences if licence.non_commercial or licence.share_alike)

    @property
    def terms(self) -> str:
        """What the people's licences require of the whole picture, besides credit. Often empty."""
        sentences = []
        if licence := self.binding_licence:
            if licence.non_commercial:
                sentences.append("The picture is for non-commercial use only.")
            if licence.share_alike:
                sentences.append(f"The picture may be shared only under {licence} ({licence.url}).")
        if self.licence is Licence.UNKNOWN:
            sentences.append("The licence of someone in the picture is unknown.")
        return " ".join(sentences)

    @property
    def attribution(self) -> str:
        """The text to publish with the picture: each person's source and licence, then the terms."""
        if not self.people:
            return ""
        sources = "; ".join(map(str, self.credits))
        return f"A composite picture. People cut out and adapted from: {sources}. {self.terms}".strip()

    def base_at(self, foot: Point) -> float:
        """The row at which the ground plane is as far from the camera as these feet. Larger is nearer."""
        return foot[1] + self.depth.rises.at(foot, self.size) if self.depth else foot[1]

    def adult_at(self, foot: Point) -> float:
        """The height in pixels of an adult who stands there. The document must have a plane."""
        assert self.plane
        return float(self.plane.height_at(foot[1], self.base_at(foot)))

    def metres_of(self, person: Person) -> float | None:
        """How tall a person is when they stand. None without a ground plane, or above its horizon."""
        if person.metres:
            return round(person.metres, 2)
        adult = self.adult_at(person.foot) if self.plane else 0
        return round(ADULT * person.height / person.stature / adult, 2) if adult else None

    def point_of(self, person: Person, share: Point) -> Point:
        """Where in the photo a point of a person's box is drawn, given as fractions of that box."""
        x, y = Transform.into(person.box, (1, 1)).inverse.point(share)
        return x + self._lean_of(person) * (person.foot[1] - y), y

    def box_of(self, person: Person) -> Box:
        """The box around a person as they lean."""
        x0, y0, x1, y1 = person.box
        lean = self._lean_of(person)
        shifts = lean * (person.foot[1] - y0), lean * (person.foot[1] - y1)
        return Box(x0 + min(shifts), y0, x1 + max(shifts), y1)

    def _lean_of(self, person: Person) -> float:
        return self.camera.lean_at(person.foot, self.size) if self.camera else 0

    def resized(self, size: Size) -> "Document":
        """The same picture, for a copy of the photo at another size. Masks span the photo, whatever its size."""
        if size == self.size:
            return self
        change = Transform.between(self.size, size)
        people = [_resized(person, change) for person in self.people]
        occluders = [occluder.but(base=occluder.base * change.sy) for occluder in self.occluders]
        plane = self.plane and self.plane.through(change)
        erasures = [erasure.but(box=change.box(erasure.box)) for erasure in self.erasures]
        return self.but(
            width=size[0],
            height=size[1],
            known=self.known.scaled(change.sy),
            plane=plane,
            people=people,
            occluders=occluders,
            erasures=erasures,
        )

    def summary(self) -> dict[str, Any]:
        """What the command line and the API tell users."""
        people = [
            {
                "id": person.id,
                "segment": person.segment,
                "box": [round(edge, 1) for edge in self.box_of(person)],
                "foot": [round(value, 1) for value in person.foot],
                "metres": self.metres_of(person),
                "tags": person.shown_tags,
                **person.credit.model_dump(mode="json"),
            }
            for person in self.far_to_near
        ]
        return {
            "width": self.width,
            "height": self.height,
            "people": people,
            "cast_list": self.cast_list,
            "notes": self.notes,
            "licence": self.binding_licence,
            "terms": self.terms,
            "attribution": self.attribution,
        }
