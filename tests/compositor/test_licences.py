import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.licences import Licence, Use, allowed, combined


@given(st.sampled_from(Use), st.data())
def test_whatever_is_allowed_can_be_combined(use, data):
    present = []
    for _ in range(5):
        present.append(data.draw(st.sampled_from(sorted(allowed(use, present)))))
    assert combined(present) in present
    assert use is Use.PERSONAL or not any("NC" in licence for licence in present)


def test_share_alike_never_meets_non_commercial():
    assert not allowed(Use.PERSONAL, [Licence.BY_SA]) & {Licence.BY_NC, Licence.BY_NC_SA}
    with pytest.raises(ValueError, match="cannot be combined"):
        combined([Licence.BY_SA, Licence.BY_NC])


def test_the_strictest_licence_wins():
    assert combined([Licence.BY_NC_SA, Licence.BY, Licence.BY_NC]) is Licence.BY_NC_SA
    assert combined([]) is None


def test_no_derivs_is_never_known():
    assert Licence.from_url("http://creativecommons.org/licenses/by-nc/2.0/") is Licence.BY_NC
    assert Licence.from_url("http://creativecommons.org/licenses/by-nd/2.0/") is None
    assert Licence.from_url("http://creativecommons.org/licenses/by-nc-nd/2.0/") is None
