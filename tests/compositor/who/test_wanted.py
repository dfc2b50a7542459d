import pytest

from compositor.people.tags import CHOICES
from compositor.who.wanted import checked_cast, parsed_cast


def test_terms_of_one_tag_add_up_in_any_order():
    cast = parsed_cast(["facing=right", "pose=walking", "facing=left, right"])
    assert cast == {"facing": ("left", "right"), "pose": ("walking",)}
    assert cast == checked_cast({"pose": "walking", "facing": ["right", "left"]})


@pytest.mark.parametrize(
    ("term", "known"),
    [("hat=red", CHOICES), ("formal", CHOICES), ("clothing=smart", CHOICES["clothing"]), ("pose=", CHOICES["pose"])],
)
def test_an_unknown_tag_or_value_is_an_error_that_lists_the_known_ones(term, known):
    with pytest.raises(ValueError, match=", ".join(known)):
        parsed_cast([term])


def test_a_tag_needs_a_value():
    with pytest.raises(ValueError, match="at least one of standing"):
        checked_cast({"pose": []})
