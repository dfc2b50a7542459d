import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.analysis.plane_fit import Ruler, fit_plane
from compositor.core.plane import Plane

GUESS = Plane(200, 1.0)


def rulers(plane, rows=(290, 330, 380, 420, 460)):
    return [Ruler((100, row), plane.height_at(row), 0.08) for row in rows]


def test_without_evidence_the_guess_stands():
    assert fit_plane(GUESS, 380, 480, []) == pytest.approx(GUESS)


@given(st.floats(150, 240), st.floats(0.7, 1.4))
def test_real_people_overrule_the_guess(horizon, slope):
    true = Plane(horizon, slope)
    assert fit_plane(GUESS, 380, 480, rulers(true)).height_at(400) == pytest.approx(true.height_at(400), rel=0.05)


def test_a_child_is_outvoted():
    child = Ruler((300, 400), 0.55 * GUESS.height_at(400), 0.08)
    assert fit_plane(GUESS, 380, 480, [*rulers(GUESS), child]).height_at(400) == pytest.approx(200, rel=0.03)
