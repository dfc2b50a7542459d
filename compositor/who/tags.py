"""What casting and lighting know about a segment."""

from typing import Literal, get_args

from compositor.document import Frozen, Keypoints

Activity = Literal["everyday", "tennis", "baseball", "snow", "field"]
Pose = Literal["standing", "walking", "gesturing", "action"]
Facing = Literal["front", "back", "left", "right"]
ACTIVITIES: frozenset[str] = frozenset(get_args(Activity))
POSES: frozenset[str] = frozenset(get_args(Pose))
FACINGS: frozenset[str] = frozenset(get_args(Facing))


class Tags(Frozen):
    activity: Activity
    pose: Pose
    """`gesturing` is standing with a gesture that wants an explanation, such as holding something now cut away."""
    facing: Facing
    clothing: Literal["summer", "mild", "winter", "formal", "barefoot", "kit"]
    light: Literal["sun", "soft", "indoor"]
    elevation: Literal["level", "high", "low"]
    """Of the camera."""
    stature: float
    """The cut-out's height over the person's standing height: under 1 for a crouch, over 1 for a raised arm."""
    rear_foot: float
    """How much higher one foot is than the other, as a share of the cut-out's height."""
    lit_from: float
    """How much brighter the cut-out's right half is than its left, from -1 to 1."""
    edge_width: float
    """Sharpness: the sigma, in pixels, of the Gaussian that would blur a step as much as the crispest edges are."""
    monochrome: bool
    keypoints: Keypoints = ()
    surroundings: list[float] | None = None
    """The light in the source photo, as `render.light_features.surroundings` gives it."""
