"""What each licence allows, and which can share a picture."""

from collections.abc import Iterable
from enum import StrEnum


class Use(StrEnum):
    PERSONAL = "personal"
    COMMERCIAL = "commercial"


class Licence(StrEnum):
    PUBLIC = "No known restrictions"
    BY = "CC BY 2.0"
    BY_SA = "CC BY-SA 2.0"
    BY_NC = "CC BY-NC 2.0"
    BY_NC_SA = "CC BY-NC-SA 2.0"

    @property
    def url(self) -> str:
        if self is Licence.PUBLIC:
            return "https://www.flickr.com/commons/usage/"
        return f"https://creativecommons.org/licenses/{self.split()[1].lower()}/2.0/"

    @classmethod
    def from_url(cls, url: str) -> "Licence | None":
        """The licence behind one of COCO's URLs. None for NoDerivs and for any we do not know."""
        if url.endswith(("flickr.com/commons/usage/", "usa.gov/copyright.shtml")):
            return cls.PUBLIC
        return next((licence for licence in cls if licence.url == url.replace("http://", "https://")), None)


_COMMERCIAL = (Licence.PUBLIC, Licence.BY, Licence.BY_SA)
_NON_COMMERCIAL = (Licence.PUBLIC, Licence.BY, Licence.BY_NC, Licence.BY_NC_SA)
"""Each family runs from loosest to strictest, and a picture keeps to one family."""


def _families(use: Use, present: Iterable[Licence]) -> list[tuple[Licence, ...]]:
    families = [_COMMERCIAL] if use is Use.COMMERCIAL else [_COMMERCIAL, _NON_COMMERCIAL]
    needed = set(present)
    return [family for family in families if needed <= set(family)]


def allowed(use: Use, present: Iterable[Licence] = ()) -> frozenset[Licence]:
    """The licences that may join a picture that already holds `present`."""
    return frozenset(licence for family in _families(use, present) for licence in family)


def combined(present: Iterable[Licence]) -> Licence | None:
    """The licence of a picture made from these; none if there are none."""
    licences = set(present)
    families = _families(Use.PERSONAL, licences)
    if not families:
        raise ValueError(f"These licences cannot be combined: {', '.join(sorted(licences))}.")
    return max(licences, key=families[0].index, default=None)
