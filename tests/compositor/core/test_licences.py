import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.licences import Licence, Use, allowed, combined


@given(st.sampled_from(Use), st.data())
def test_whatever_is_allowed_can_be_combined(use, data):
    present = []
    for _ in range(5):
        present.append(data.draw(st.sampled_from(sorted(allowed(use, present)))))
    assert combined(present) in present
    assert use is Use.PERSONAL or not any("NC" in licence for licence in present)


def test_share_alike_is_commercial_only_when_asked_for():
    assert allowed(Use.COMMERCIAL_SHAREALIKE) - allowed(Use.COMMERCIAL) == {Licence.BY_SA, Licence.BY_SA_4}


def test_a_commercial_picture_that_holds_a_share_alike_person_still_takes_others():
    assert allowed(Use.COMMERCIAL, [Licence.BY_SA]) == allowed(Use.COMMERCIAL) > {Licence.BY}


def test_share_alike_never_meets_non_commercial():
    assert not allowed(Use.PERSONAL, [Licence.BY_SA]) & {Licence.BY_NC, Licence.BY_NC_SA}
    with pytest.raises(ValueError, match="cannot be combined"):
        combined([Licence.BY_SA, Licence.BY_NC])


def test_the_strictest_licence_wins():
    assert combined([Licence.BY_NC_SA, Licence.BY, Licence.BY_NC]) is Licence.BY_NC_SA
    assert combined([]) is None


@pytest.mark.parametrize(
    ("url", "licence"),
    [
        ("http://creativecommons.org/licenses/by-nc/2.0/", Licence.BY_NC),
        ("https://creativecommons.org/licenses/by/4.0", Licence.BY_4),
        ("http://creativecommons.org/licenses/by-nd/2.0/", Licence.NO_DERIVS),
        ("https://creativecommons.org/licenses/by-nc-nd/3.0/de/", Licence.NO_DERIVS),
        ("http://flickr.com/commons/usage/", Licence.PUBLIC),
        ("", Licence.UNKNOWN),
    ],
)
def test_a_licence_is_known_by_its_url(url, licence):
    assert Licence.from_url(url) is licence


def test_no_derivs_is_never_cast_and_unknown_is_never_commercial():
    assert Licence.NO_DERIVS not in allowed(Use.PERSONAL)
    assert Licence.UNKNOWN in allowed(Use.PERSONAL) - allowed(Use.COMMERCIAL)
