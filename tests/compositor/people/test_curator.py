import numpy as np
import pytest

from compositor.core.coco import read_split
from compositor.core.geometry import Box
from compositor.core.skeleton import Skeleton
from compositor.people.curator import judge
from compositor.people.evidence import Evidence, measures
from compositor.research.training import curator as training

KINDS = [*training.GRADES, *training.VERDICTS.values()]


def made_up(verdicts, seed):
    """People in whose evidence each verdict has a feature of its own."""
    random = np.random.default_rng(seed)
    plain = np.array([[verdict == kind for kind in KINDS] for verdict in verdicts], float)
    return Evidence(*(plain + random.normal(0, 0.03, plain.shape) for _ in Evidence._fields))


@pytest.fixture(scope="module")
def learned():
    verdicts = np.repeat(KINDS, 10)
    people = training.Reviewed(made_up(verdicts, 0), verdicts, np.arange(60), np.ones(60, bool))
    words = {name: np.eye(6)[:, [KINDS.index(verdict)]] for name, verdict in training.VERDICTS.items()}
    return training.fit(people, words)


def verdicts_on(kinds, learned):
    return [judge(Evidence(*one), learned) for one in zip(*made_up(kinds, 1), strict=True)]


def test_it_learns_to_approve_only_the_good(learned):
    assert sum(verdict.approved for verdict in verdicts_on(["good"] * 10, learned)) >= 5
    assert not any(verdict.approved for verdict in verdicts_on(KINDS[1:] * 5, learned))


def test_a_concern_overrules_any_score(learned):
    found = verdicts_on(["outline", "child", "undressed"], learned | {"good: threshold": np.array(0)})
    assert found == [(True, []), (False, ["may be a child"]), (False, ["may be undressed"])]
    assert not judge(Evidence(*np.full((3, 6), np.nan)), learned).approved


def test_nobody_is_approved_if_no_threshold_is_precise_enough():
    assert training.lowest_threshold(np.array([0.9, 0.8, 0.7]), np.array([True, True, False])) == 0.8
    assert training.lowest_threshold(np.array([0.9, 0.8, 0.7]), np.array([False, True, True])) == np.inf


def test_a_mask_at_the_frame_with_few_joints_can_be_measured():
    joints = np.zeros((17, 3))
    joints[[5, 13, 15, 16]] = [(9, 20, 2), (9, 80, 2), (5, 125, 2), (40, 118, 2)]
    found = measures(np.zeros((120, 40, 3), np.uint8), np.ones((120, 40), bool), Skeleton(Box(0, 0, 40, 120), joints))
    assert np.isfinite(found).all()


@pytest.mark.slow
def test_real_children_and_bathers_wait_and_some_skiers_do_not(shared, networks):
    photos = [photo for photo in read_split(shared / "coco", "val") if photo.id in {53626, 54593, 93261}]
    people = training.reviewed_in(photos, networks)
    ours = [judge(Evidence(*one)) for one in zip(*people.seen, strict=True)]
    assert {true for true, found in zip(people.verdicts, ours, strict=True) if found.approved} == {"good"}
    for name, verdict in training.VERDICTS.items():
        assert {
            name in found.concerns for true, found in zip(people.verdicts, ours, strict=True) if true == verdict
        } == {True}
