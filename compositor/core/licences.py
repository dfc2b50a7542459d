"""What each licence allows, and which can share a picture."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Use(StrEnum):
    """What a picture is for, which decides who may be cast in it."""

    PERSONAL = "personal"
    COMMERCIAL = "commercial"
    COMMERCIAL_SHAREALIKE = "commercial-sharealike"

    @property
    def label(self) -> str:
        return {
            Use.PERSONAL: "Personal or research",
            Use.COMMERCIAL: "Commercial",
            Use.COMMERCIAL_SHAREALIKE: "Commercial, ShareAlike allowed",
        }[self]


class Licence(StrEnum):
    """COCO exports number these in order, so new ones go last."""

    PUBLIC = "No known restrictions"
    BY = "CC BY 2.0"
    BY_SA = "CC BY-SA 2.0"
    BY_NC = "CC BY-NC 2.0"
    BY_NC_SA = "CC BY-NC-SA 2.0"
    CC0 = "CC0 1.0"
    BY_4 = "CC BY 4.0"
    BY_SA_4 = "CC BY-SA 4.0"
    BY_NC_4 = "CC BY-NC 4.0"
    BY_NC_SA_4 = "CC BY-NC-SA 4.0"
    OWN = "Own or licensed"
    UNKNOWN = "Unknown licence"
    NO_DERIVS = "NoDerivs"
    UNSPLASH = "Unsplash License"
    PEXELS = "Pexels License"
    FREESTOCKS = "freestocks terms of use"
    BURST = "Burst licence"

    @property
    def url(self) -> str:
        """The address of the licence's text; empty if it has none."""
        if self.startswith("CC "):
            return "https://creativecommons.org/licenses/{}/{}/".format(*self.lower().split()[1:])
        return {
            Licence.PUBLIC: "https://www.flickr.com/commons/usage/",
            Licence.CC0: "https://creativecommons.org/publicdomain/zero/1.0/",
            Licence.UNSPLASH: "https://unsplash.com/license/",
            Licence.PEXELS: "https://pexels.com/photo-license/",
            Licence.FREESTOCKS: "https://freestocks.org/terms-of-use/",
            Licence.BURST: "https://burst.shopify.com/legal/terms/",
        }.get(self, "")

    @property
    def share_alike(self) -> bool:
        return "-SA " in self

    @property
    def non_commercial(self) -> bool:
        return "-NC" in self

    @classmethod
    def from_url(cls, url: str, name: str = "") -> "Licence":
        """The licence behind an entry in a COCO file."""
        if re.search(r"\bby[- ](nc[- ])?nd\b|no.?deriv", f"{url} {name}", re.IGNORECASE):
            return cls.NO_DERIVS
        plain = url.strip().lower().partition("//")[2].removeprefix("www.").rstrip("/") + "/"
        if plain in {"flickr.com/commons/usage/", "usa.gov/copyright.shtml/"}:
            return cls.PUBLIC
        return next((licence for licence in cls if licence.url == f"https://{plain}"), cls.UNKNOWN)


_STOCK = (Licence.UNSPLASH, Licence.PEXELS, Licence.FREESTOCKS, Licence.BURST)
"""Free photo sites, whose own licences allow changes and commercial use."""
_FREE = (Licence.OWN, Licence.CC0, Licence.PUBLIC, *_STOCK, Licence.BY, Licence.BY_4)
_SHARE_ALIKE = (*_FREE, Licence.BY_SA, Licence.BY_SA_4)
_NON_COMMERCIAL = (*_FREE, Licence.BY_NC, Licence.BY_NC_4, Licence.BY_NC_SA, Licence.BY_NC_SA_4)
_UNCLEARED = (*_FREE, Licence.BY_NC, Licence.BY_NC_4, Licence.UNKNOWN)
_FAMILIES = (_SHARE_ALIKE, _NON_COMMERCIAL, _UNCLEARED)
"""Each family runs from loosest to strictest, and a picture keeps to one family. NoDerivs is in none."""
_PERMITTED = {Use.PERSONAL: tuple(Licence), Use.COMMERCIAL: _FREE, Use.COMMERCIAL_SHAREALIKE: _SHARE_ALIKE}


def _families(present: Iterable[Licence]) -> list[tuple[Licence, ...]]:
    needed = set(present)
    return [family for family in _FAMILIES if needed <= set(family)]


def allowed(use: Use, present: Iterable[Licence] = ()) -> frozenset[Licence]:
    """The licences that suit `use` and can share a picture with `present`, which need not suit it themselves."""
    return frozenset(licence for family in _families(present) for licence in family if licence in _PERMITTED[use])


def combined(present: Iterable[Licence]) -> Licence | None:
    """The strictest of these; None if there are none. Raises ValueError if they cannot share a picture."""
    licences = set(present)
    families = _families(licences)
    if not families:
        raise ValueError(f"These licences cannot be combined: {', '.join(sorted(licences))}.")
    return max(licences, key=families[0].index, default=None)
