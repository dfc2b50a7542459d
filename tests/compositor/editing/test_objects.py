import pytest

from compositor.editing.context import EditError


def test_an_object_is_added_once(editing):
    session = editing()
    session.apply({"op": "occlude", "point": (300, 300)})
    with pytest.raises(EditError, match="object 1 already"):
        session.apply({"op": "occlude", "point": (304, 302)})
    assert len(session.apply({"op": "occlude", "point": (360, 300)}).occluders) == 2


def test_brushing_never_moves_the_base_line(editing):
    session = editing()
    before = session.apply({"op": "occlude", "point": (300, 300)}).occluders[0]
    after = session.apply({"op": "brush", "object": 1, "points": [(300, 340)], "radius": 20}).occluders[0]
    assert after.mask != before.mask
    assert after.base == before.base
