import io

import cv2
import numpy as np
import pytest
from PIL import Image

from compositor.core.geometry import Box, resize
from compositor.core.photo import Photo, read_srgb
from compositor.people import ranker
from compositor.people.appearance import NEAR, fingerprint
from compositor.people.cut import Cut
from compositor.people.detection import is_ready_made
from compositor.people.matting import matted
from compositor.people.measure import foot_point
from compositor.people.proposals import Proposer
from compositor.people.quality import quality
from compositor.research.training.ranker import fit
from tests import drawings, staging

FIGURE = Cut(Box(300, 200, 360, 360), drawings.figure())


def test_the_ranker_finds_the_whole_person_from_any_kind_of_box(networks, walker):
    true, proposer = Box(54, 144, 192, 503), Proposer(networks, read_srgb(walker[0]))
    for box in (Box(200, 150, 330, 500), Box(60, 144, 185, 330), true.grown(1.4), true):
        found = proposer.around(box)
        chosen = resize(found.logits[ranker.scores(found.features).argmax()], proposer.size) > 0
        assert len(found.logits) == 30
        assert Box.around(chosen).iou(true) > 0.75


def test_training_learns_to_rank():
    features = np.random.default_rng(0).random((200, 30, 5), np.float32)
    jaccard = 1 - np.abs(features[..., 2] - 0.6)
    picks = ranker.scores(features[150:], fit(features[:150], jaccard[:150], epochs=60)).argmax(-1)
    assert jaccard[150:][np.arange(50), picks].mean() > 0.93


@pytest.mark.parametrize("height", [160, 1700])
def test_a_matte_has_the_photos_resolution_and_none_of_its_background(height):
    alpha = cv2.GaussianBlur(np.pad(drawings.figure(height * 3 // 8, height)[..., 3], 20), (0, 0), 1) / 255
    photo = (alpha[..., None] * (200, 40, 40) + (1 - alpha[..., None]) * (30, 220, 30)).astype(np.uint8)
    cut = matted(photo, Box(0, 0, *alpha.shape[::-1]), resize(resize(alpha - 0.5, (50, 100)), alpha.shape[::-1]))
    assert cut.rgba.shape[:2] == (cut.box.height, cut.box.width)
    assert np.abs(cut.rgba[..., 3] / 255 - cut.box.crop(alpha)).mean() < 0.04
    assert np.percentile(cut.rgba[cut.rgba[..., 3] > 60, 1], 97) < 90


def test_each_fault_is_flagged_and_lowers_the_score():
    def judged(cut=FIGURE, edge=0.6, whole=1, others=()):
        scene = staging.scene(("person", FIGURE.box), people=[cut.box, *others])
        return quality(cut, edge, whole, scene)

    bag = np.dstack([np.full((160, 40), 255, np.uint8)] * 4)
    faulty = {
        "truncated": judged(whole=0.1),
        "occluded": judged(others=[Box(290, 280, 400, 420)]),
        "stray": judged(Cut(Box(300, 200, 410, 360), np.hstack([FIGURE.rgba, 0 * bag[:, :10], bag]))),
        "blurred": judged(edge=2),
    }
    assert judged().flags == []
    assert {name: one.flags for name, one in faulty.items()} == {name: [name] for name in faulty}
    assert max(one.score for one in faulty.values()) < judged().score


def test_a_fingerprint_outlasts_resizing_and_tells_people_apart():
    def apart(first, second):
        return sum(a != b for a, b in zip(fingerprint(np.asarray(first)), fingerprint(np.asarray(second)), strict=True))

    one, other = (Image.open(io.BytesIO(drawings.dressed(seed))) for seed in (1, 2))
    assert apart(one, one.resize((77, 150))) < NEAR < apart(one, other)


def test_a_render_with_a_transparent_sky_is_no_cut_out():
    sky = np.full((240, 320), 255, np.uint8)
    sky[:150] = 0
    assert not is_ready_made(Photo(drawings.lawn(320, 240), sky))
    assert is_ready_made(Photo(FIGURE.rgba[..., :3], FIGURE.rgba[..., 3]))


def test_the_foot_point_is_between_the_feet_and_is_what_stands_on_the_spot():
    anchor = foot_point(np.pad(FIGURE.rgba[..., 3], [(0, 0), (0, 60)]))
    assert anchor == (0.25, 1)
    person = drawings.person(foot=(100, 180), aspect=0.75, anchor=anchor)
    assert (person.box.x0, person.but(flip=True).box.x1) == (70, 130)
