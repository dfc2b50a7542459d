import io

import numpy as np
import pytest

from compositor.analysis.scene import NeedsNetworksError, Scene
from compositor.compose import compose
from compositor.core.document import Brief
from compositor.core.geometry import Box
from compositor.core.licences import Licence, Use
from tests.staging import EVERYTHING_BELOW, ListPool, candidate, scene

EVERYONE = ListPool(candidate(f"{licence.name}{n}", licence) for licence in Licence for n in range(4))


def cast(pool, *regions, seed=0, people=1):
    return [person.segment for person in compose(scene(*regions), Brief(people=people, seed=seed), pool).people]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("use", Use)
def test_nobody_is_used_twice_and_licences_agree(use, seed):
    document = compose(scene(), Brief(people=6, use=use, seed=seed), EVERYONE)
    assert len({person.segment for person in document.people}) == 6
    assert use is Use.PERSONAL or "NC" not in document.licence


def test_one_seed_gives_one_picture_and_another_a_different_one():
    first, again, other = (compose(scene(), Brief(people=3, seed=seed), EVERYONE) for seed in (1, 1, 2))
    assert first == again
    assert {p.foot for p in first.people}.isdisjoint(p.foot for p in other.people)
    assert {p.segment for p in first.people} != {p.segment for p in other.people}


def test_a_pool_that_runs_out_says_so():
    pool = ListPool([candidate("free"), candidate("bound", Licence.BY_NC)])
    document = compose(scene(), Brief(people=3, use=Use.COMMERCIAL), pool)
    assert [person.segment for person in document.people] == ["free"]
    assert "Placed 1 of 3: the pool has nobody else" in document.notes[0]


def test_the_shape_filter_is_relaxed_when_it_leaves_nobody():
    assert cast(ListPool([candidate("wide", size=(400, 100))])) == ["wide"]


@pytest.mark.parametrize("seed", range(4))
def test_people_suit_the_place(seed):
    pool = ListPool(
        [
            candidate("skier", activity="snow", clothing="winter"),
            candidate("coat", clothing="winter"),
            candidate("shorts", clothing="summer"),
        ]
    )
    assert cast(pool, ("sand", EVERYTHING_BELOW), seed=seed) == ["shorts"]
    assert "skier" not in cast(pool, ("floor", EVERYTHING_BELOW), seed=seed, people=2)
    assert "shorts" not in cast(pool, ("snow", EVERYTHING_BELOW), seed=seed, people=2)


def test_a_crouching_person_is_not_stretched():
    standing, crouching = (
        compose(scene(), Brief(people=1), ListPool([candidate("a", stature=stature)])).people[0] for stature in (1, 0.6)
    )
    assert crouching.height == pytest.approx(0.6 * standing.height)


def test_a_photo_without_ground_gets_nobody_and_a_reason():
    document = compose(scene(("obstacle", Box(0, 0, 640, 480))), Brief(people=3), EVERYONE)
    assert document.people == []
    assert "no ground" in document.notes[0]


def test_a_stored_analysis_is_enough_to_shuffle_without_networks():
    analysed = scene()
    with pytest.raises(NeedsNetworksError):
        compose(Scene.load(io.BytesIO(analysed.dump()), None), Brief(people=3), EVERYONE)
    compose(analysed, Brief(people=3), EVERYONE)
    stored, brief = Scene.load(io.BytesIO(analysed.dump()), None), Brief(people=2, seed=5)
    assert compose(stored, brief, EVERYONE) == compose(analysed, brief, EVERYONE)


def test_a_portrait_gets_nobody():
    portrait = scene(("grass", EVERYTHING_BELOW), ("person", Box(0, 0, 320, 480)))
    assert "already fill it" in compose(portrait, Brief(people=1), EVERYONE).notes[0]


def test_nobody_stands_where_the_photo_is_transparent():
    alpha = np.zeros((480, 640), np.uint8)
    alpha[:, 320:] = 255
    people = compose(scene(alpha=alpha), Brief(people=4), EVERYONE).people
    assert min(person.foot[0] for person in people) > 320
