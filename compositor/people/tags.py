"""What casting and lighting know about a segment."""

from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator

from compositor.core.document import Keypoints
from compositor.core.frozen import Frozen
from compositor.core.geometry import Box, Point, Transform
from compositor.core.outfit import Parts, moved_parts
from compositor.core.skeleton import Skeleton

Activity = Literal["everyday", "tennis", "baseball", "snow", "field"]
Pose = Literal["standing", "walking", "gesturing", "action", "sitting"]
Facing = Literal["front", "back", "left", "right"]
Clothing = Literal["summer", "mild", "winter", "formal", "barefoot", "kit"]
Lighting = Literal["sun", "soft", "indoor"]
Elevation = Literal["level", "high", "low"]
Presents = Literal["woman", "man", "unclear"]
Carries = Literal["none", "bag", "luggage", "umbrella", "bicycle", "dog", "pram", "board", "other"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Foot = tuple[Fraction, Annotated[float, Field(ge=0.5, le=1)]]
_Statistic = Annotated[float, Field(gt=-100, lt=100)]
CHOICES: dict[str, tuple[str, ...]] = {
    "activity": get_args(Activity),
    "pose": get_args(Pose),
    "facing": get_args(Facing),
    "clothing": get_args(Clothing),
    "light": get_args(Lighting),
    "elevation": get_args(Elevation),
}
"""The tags that are categories, with their values. The tagger predicts them, and a curator may change them."""
ACTIVITIES: frozenset[str] = frozenset(get_args(Activity))
POSES: frozenset[str] = frozenset(get_args(Pose))
FACINGS: frozenset[str] = frozenset(get_args(Facing))


class Companions(Frozen):
    """A person's place among those whom they were with in their photo.

    The unit of length is the standing height of the group's first member.
    """

    group: str = Field(max_length=100)
    """The key of the first member, which all members share."""
    offset: tuple[Annotated[float, Field(ge=-10, le=10)], Annotated[float, Field(ge=-10, le=10)]]
    """From the first member's foot point to this person's: to the right, and down the photo."""
    height: float = Field(ge=0.1, le=10)
    """This person's standing height, as it appears in the photo."""


class Tags(Frozen):
    activity: Activity
    pose: Pose
    """`gesturing` is standing with a gesture that looks odd alone, such as holding something that was cut away."""
    facing: Facing
    clothing: Clothing
    light: Lighting
    elevation: Elevation
    """The camera's height, relative to the person."""
    stature: float = Field(ge=0.1, le=3)
    """The cut-out's height over the person's standing height: under 1 for a crouch, over 1 for a raised arm."""
    rear_foot: float = Field(ge=0, le=2)
    """How much higher one foot is than the other, as a share of the cut-out's height."""
    lit_from: float
    """How much brighter the cut-out's right half is than its left, from -1 to 1."""
    edge_width: float = Field(ge=0, le=100)
    """Sharpness: the sigma, in pixels, of the Gaussian that would blur a step as much as the crispest edges are."""
    monochrome: bool
    foot: Foot = (0.5, 1)
    """Where they meet the ground, as fractions of the cut-out."""
    keypoints: Keypoints = ()
    estimated: bool = False
    """Whether the keypoints were transferred from other people, and not annotated."""
    surroundings: Annotated[list[_Statistic], Field(min_length=66, max_length=66)] | None = None
    """The light in the source photo, as `analysis.light_features.surroundings` gives it."""
    seat: tuple[Fraction, Fraction] | None = None
    """For someone sitting, the point that rests on the seat, as fractions of the cut-out."""
    posed: bool = False
    """Whether they strike a fashion pose, or plainly pose for the camera."""
    presents: Presents = "unclear"
    """How they look at a glance. It serves only to balance a cast, and says nothing of who they are."""
    carries: Carries = "none"
    """The largest thing in the cut-out that they carry, push or lead."""
    companions: Companions | None = None
    colours: Annotated[list[_Statistic], Field(min_length=22, max_length=22)] | None = None
    """The cut-out's brightness, contrast and saturation, as `analysis.light_features.statistics` gives them."""
    parts: Parts = ""
    """Where their skin, hair and clothes are."""

    def moved(self, old: Box, new: Box) -> "Tags":
        """For a cut-out whose box changed: the foot point, seat, keypoints and parts stay at their places in the photo.

        A foot point on the lowest row stays on the lowest row.
        """
        x, y = _moved(self.foot, old, new)
        foot = (x, 1 if self.foot[1] == 1 else max(y, 0.5))
        seat = _moved(self.seat, old, new) if self.seat else None
        keypoints = Skeleton.within(old, self.keypoints).relative_to(new) if self.keypoints else ()
        return self.but(foot=foot, seat=seat, keypoints=keypoints, parts=moved_parts(self.parts, old, new))

    @field_validator("keypoints")
    @classmethod
    def _check_keypoints(cls, joints: Keypoints) -> Keypoints:
        if len(joints) not in {0, 17} or any(max(abs(x), abs(y)) > 100 or not 0 <= seen <= 2 for x, y, seen in joints):
            raise ValueError("There must be 17 keypoints near the cut-out, or none.")
        return joints


def _moved(point: Point, old: Box, new: Box) -> Point:
    """From fractions of one box to the nearest fractions, from 0 to 1, of another."""
    in_photo = Transform.into(old, (1, 1)).inverse.point(point)
    x, y = Transform.into(new, (1, 1)).point(in_photo)
    return round(min(max(x, 0), 1), 3), round(min(max(y, 0), 1), 3)
