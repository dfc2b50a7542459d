"""The interface to a pool of people: queries, their results, and a search that relaxes its filters."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from compositor.core.document import Credit
from compositor.core.geometry import Array, Size
from compositor.core.licences import Licence
from compositor.people.tags import ACTIVITIES, FACINGS, POSES, Tags

Frame = Literal["height", "square"]
"""The unit of a box's sides: its own height, so that only shape counts, or the longer side of its photo."""
Metric = Literal["cosine", "euclidean"]
TagFilter = Mapping[str, Collection[str | bool]]
"""The allowed values for each of some fields of `Tags`."""
IOU_STEPS = (0.4, 0.25, 0.1, 0.0)
"""The thresholds of the shape filter, in the order in which they are tried."""


@dataclass(frozen=True)
class Query:
    """A search for the `limit` segments whose embedding `descriptor` is nearest to `vector`, among those that pass."""

    descriptor: str
    vector: Array
    metric: Metric
    shape: tuple[float, float]
    """The wanted box's width and height, in units of `frame`."""
    frame: Frame
    licences: frozenset[Licence]
    limit: int
    min_iou: float = IOU_STEPS[0]
    """The least IoU between the wanted box and a segment's, with their centres aligned."""
    activities: frozenset[str] = ACTIVITIES
    exclude: frozenset[str] = frozenset()
    poses: frozenset[str] = POSES
    facings: frozenset[str] = FACINGS
    segment: str | None = None
    """Find only this one."""
    mine: bool = False
    """Find only the asker's private people."""
    tags: TagFilter = field(default_factory=dict)
    """Find only those who have one of the given values for each tag named. `search_relaxing` never loosens it."""
    segments: frozenset[str] | None = None
    """Find only these."""

    def __post_init__(self) -> None:
        if unknown := self.tags.keys() - Tags.model_fields.keys():
            raise ValueError(f"There is no tag named {', '.join(sorted(unknown))}.")

    @property
    def tag_filter(self) -> TagFilter:
        """`tags`, narrowed by `activities`, `poses` and `facings`."""
        allowed = dict(self.tags)
        for name, wanted, every in (
            ("activity", self.activities, ACTIVITIES),
            ("pose", self.poses, POSES),
            ("facing", self.facings, FACINGS),
        ):
            if wanted != every:
                allowed[name] = wanted.intersection(allowed.get(name, every))
        return allowed

    @property
    def only(self) -> frozenset[str] | None:
        """The keys that both `segment` and `segments` allow, or None for any."""
        if self.segment is None:
            return self.segments
        one = frozenset({self.segment})
        return one if self.segments is None else one & self.segments


@dataclass(frozen=True)
class Candidate:
    """A segment that a search found. `size` is its cut-out's, in pixels, and `distance` is from the query's vector.

    A `silhouette` is a grey shape, whose photo could not be fetched.
    """

    segment: str
    cutouts: dict[str, str]
    """The stored name for each kind of matte: `soft` and `knn`; and `small`, if those are large."""
    credit: Credit
    size: Size
    tags: Tags
    silhouette: bool
    distance: float

    def small(self, matte: str = "soft") -> str:
        """The stored name of the small copy of the cut-out; or if it needs none, of the cut-out with this matte."""
        return self.cutouts.get("small", self.cutouts[matte])


class Pool(Protocol):
    """People to cast from: the site's database, or a `MemoryPool`."""

    def search(self, query: Query) -> list[Candidate]:
        """The nearest segments that pass the filters, nearest first. Silhouettes come last."""

    def cutout(self, name: str) -> Array:
        """The stored picture of this name: (H, W, 4) uint8 sRGB, with straight alpha."""


def search_relaxing(pool: Pool, query: Query, enough: int = 1) -> list[Candidate]:
    """Search, loosening the shape filter in steps and then the activities, until `enough` are found.

    Returns the last search's result, which may be short. Licences, `tags` and `segments` are never loosened.
    """
    steps = [replace(query, min_iou=step) for step in IOU_STEPS if step <= query.min_iou]
    for step in [*steps, replace(query, min_iou=0, activities=ACTIVITIES)]:
        if len(found := pool.search(step)) >= enough:
            break
    return found
