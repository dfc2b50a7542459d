from collections import Counter

import cv2
import numpy as np
import pytest

from compositor.analysis.chance import Chance
from compositor.assets import ASSETS
from compositor.compose import compose
from compositor.core.document import Brief
from compositor.core.geometry import Box
from compositor.core.outfit import GARMENTS, encode_parts
from compositor.core.spots import Sampling, Spot
from compositor.people.tags import Companions
from compositor.who import critic
from compositor.who.affinity import affinity
from compositor.who.casting import CastRequest, cast_fitting
from compositor.who.descriptors import DINO
from compositor.who.manifest import Manifest
from compositor.who.roster import Roster
from tests.drawings import figure
from tests.staging import ListPool, candidate, scene

BOX = Box.standing((300, 360), 68, 180)
ALIKE = ListPool(candidate(f"p{n}") for n in range(60))


def cast(pool, spot, seed=0, earlier=(), **more):
    where = scene()
    request = CastRequest(where, spot, None, None, [], list(earlier), Sampling(seed), **more)
    return cast_fitting(request, DINO.query(where, spot.box, request.brief, [one.candidate for one in earlier]), pool)


def photo(seed):
    return cv2.resize(
        np.random.default_rng(seed).integers(60, 200, (9, 12, 3), np.uint8), (640, 480), interpolation=cv2.INTER_NEAREST
    )


def test_photos_draw_differently_and_a_copy_alike():
    first, copy, other = (Chance(scene(pixels=pixels), 0).normal(2000) for pixels in (photo(0), photo(0) | 1, photo(1)))
    assert first.std() == pytest.approx(1, abs=0.06)
    assert np.abs(first - copy).max() < 0.05
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.5


def test_one_seed_casts_many_people_across_photos():
    people = [compose(scene(pixels=photo(n)), Brief(people=1), ALIKE).people[0].segment for n in range(12)]
    assert len(set(people)) >= 8


@pytest.mark.parametrize(("heading", "side"), [(0, 1), (180, -1)])
def test_someone_seen_from_the_side_is_flipped_to_go_their_way(heading, side):
    pool = ListPool([candidate("side", facing="left", pose="walking")])
    assert cast(pool, Spot(BOX, heading=heading)).heading == side


def test_people_who_walk_away_are_mostly_seen_from_behind():
    pool = ListPool(candidate(facing, facing=facing, pose="walking") for facing in ("front", "back"))
    chosen = Counter(cast(pool, Spot(BOX, heading=270), seed).candidate.segment for seed in range(10))
    assert chosen["back"] >= 9


def test_only_a_seat_gets_someone_who_sits_and_they_rest_on_it():
    sitter = candidate("sitter", size=(90, 120), pose="sitting", stature=0.75, seat=(0.3, 0.65))
    assert cast(ListPool([sitter]), Spot(BOX)) is None
    box = cast(ListPool([candidate("stander"), sitter]), Spot(BOX, seat=(290, 312))).box
    assert (box.x0 + 0.3 * box.width, box.y0 + 0.65 * box.height) == pytest.approx((290, 312))


@pytest.mark.parametrize("side", [-1, 1])
def test_companions_keep_their_own_spacing(side):
    couple = [
        candidate(name, companions=Companions(group="a", offset=(across, 0), height=1))
        for name, across in (("a", 0), ("b", 0.28))
    ]
    beside = Spot(Box.standing((300 + side * 65, 360), 68, 180), beside=0)
    first = cast(ListPool(couple), Spot(BOX), next_to=beside)
    second = cast(ListPool([*ALIKE[:3], *couple]), beside, earlier=[first])
    assert {first.candidate.segment, second.candidate.segment} == {"a", "b"}
    assert second.box.foot[0] - first.box.foot[0] == pytest.approx(side * 0.28 * 180)
    assert first.flip == second.flip


def test_those_just_shown_are_avoided_unless_listed():
    shown = tuple(f"p{n}" for n in range(55))
    brief = Brief(people=3, avoid=shown, cast_list=("p7", "gone"))
    document = compose(scene(), brief, ALIKE)
    assert [person.segment in shown for person in document.people] == [True, False, False]
    assert document.people[0].segment == "p7"
    assert "gone" in document.notes[0]


def test_a_cast_stays_balanced_in_a_pool_of_mostly_women():
    pool = ListPool(candidate(f"p{n}", presents="woman" if n % 4 else "man") for n in range(60))
    men = [int(person.segment[1:]) % 4 == 0 for person in compose(scene(), Brief(people=12), pool).people]
    assert 4 <= sum(men) <= 8


def test_a_crowd_uses_people_again_in_other_clothes():
    parts = encode_parts(np.full((196, 98), GARMENTS["upper"], np.uint8))
    people = compose(scene(), Brief(people=24), ListPool(candidate(f"p{n}", parts=parts) for n in range(8))).people
    assert len(people) > 16
    assert len({(person.segment, person.outfit) for person in people}) > 0.85 * len(people)


def test_the_learned_fit_puts_the_starter_pools_skiers_on_snow():
    manifest = Manifest(ASSETS / "starter")
    entries = [entry for entry in manifest.entries if entry.tags.surroundings]
    roster = Roster([candidate(entry.key, **dict(entry.tags)) for entry in entries])
    skiers, indoors = roster.has("activity", "snow"), roster.has("light", "indoor")
    for own, other in ((skiers, indoors), (indoors, skiers)):
        spot = entries[own.argmax()]
        scores = affinity(roster, np.array(spot.tags.surroundings), manifest.embeddings(DINO.name)[spot.key])
        assert scores[own].mean() > scores[other].mean() + 1


def test_best_casts_whom_the_critic_prefers_of_the_first_few(monkeypatch):
    class OneInWhite(ListPool):
        def cutout(self, name):
            return figure(colour=(220, 220, 220) if name == "p3" else (40, 40, 40))

    monkeypatch.setattr(critic, "realism", lambda _, crops: np.array([crop[60, 56, 2] for crop in crops], float))
    pool = OneInWhite(candidate(f"p{n}") for n in range(6))
    fast, best = (
        {compose(scene(), Brief(people=1, seed=seed, quality=quality), pool).people[0].segment for seed in range(3)}
        for quality in ("fast", "best")
    )
    assert best == {"p3"} != fast
