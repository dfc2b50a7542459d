import csv
import io
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.db.models import F
from django.test import Client

from tests.seeded_study import seed, seen
from webapp.studies import exports, setup
from webapp.studies.models import Participant, Trial
from webapp.studies.results import Results


class Visitor(Client):
    def __init__(self, study, id="someone", session="first"):
        super().__init__()
        self.path = f"/s/{study.token}/"
        self.parameter = study.id_parameter
        self.arrival = self.post(self.link(id, session))

    def link(self, id, session="first"):
        return self.path + "?" + urlencode({self.parameter: id, "STUDY_ID": 1, "SESSION_ID": session})

    def step(self, action, position=0, **fields):
        return self.post(self.path + action, {"position": position, "page": "one", **fields}, "application/json")

    def finish(self, honest=True):
        while ahead := self.step("resume").json()["next"]:
            _, real, _ = seen(self.get(f"{self.path}pictures/{(position := ahead[0]['position'])}").content)
            self.step("show", position)
            self.step("answer", position, real=real == honest, milliseconds=900)
        return self.get(f"{self.path}take").text


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture
def study():
    return seed(id_parameter="PROLIFIC_PID", opinions=1)


def test_a_picture_is_seen_once_and_answered_once(study):
    visitor = Visitor(study)
    assert visitor.step("answer", real=True).status_code == 409
    assert visitor.get(f"{visitor.path}pictures/5").status_code == 404
    assert [visitor.step("show", **asked).json()["shown"] for asked in ({"position": 1}, {}, {}, {"page": "two"})] == [
        False,
        True,
        True,
        False,
    ]
    assert visitor.get(f"{visitor.path}pictures/0").status_code == 404
    for real in (True, False):
        visitor.step("answer", real=real, milliseconds=500)
    visitor.step("show", 1)
    assert visitor.step("resume").json()["next"][0]["position"] == 2
    visitor.step("answer", 1, real=True)
    assert list(Trial.objects.filter(closed=True).values_list("real", "in_time")) == [(True, True), (True, False)]


@pytest.mark.parametrize(("claimed", "waited", "counts"), [(9900, 11, True), (10_100, 0, False), (500, 13, False)])
def test_both_clocks_must_be_in_time(study, claimed, waited, counts):
    (visitor := Visitor(study)).step("show")
    Trial.objects.update(shown=F("shown") - timedelta(seconds=waited))
    visitor.step("answer", real=False, milliseconds=claimed)
    assert Trial.objects.filter(closed=True).values_list("real", "in_time").get() == (False, counts)


def test_places_are_filled_again_and_nobody_comes_twice(study):
    careless, vanishing = Visitor(study, "a"), Visitor(study, "b")
    assert Visitor(study, "c").arrival.status_code == 409
    assert "https://app.prolific.com/submissions/complete?cc=C0DE" in careless.finish(honest=False)
    assert "already" in Visitor(study, "A", "second").arrival.text
    assert "Thank you" in Visitor(study, "a").get(f"{careless.path}take").text
    Participant.objects.update(seen=F("seen") - timedelta(minutes=11))
    for name in "cd":
        Visitor(study, name).finish()
    results = Results(study)
    assert (results.is_complete, [row.participants for row in results.rows]) == (True, [1, 1])
    assert [count for _, count in results.exclusions] == [1, 1]
    assert vanishing.step("resume").status_code == 200


def test_pausing_stops_arrivals_and_closing_stops_everybody(study):
    visitor = Visitor(study, "a")
    setup.transition(study, "pause")
    assert (Visitor(study, "b").arrival.status_code, visitor.step("show").status_code) == (409, 200)
    setup.transition(study, "resume")
    assert Visitor(study, "b").arrival.status_code == 302
    setup.transition(study, "close")
    assert visitor.step("answer", real=True).status_code == 410


def test_a_plain_link_knows_a_browser_and_another_panel_gets_its_own_url():
    plain = seed()
    visitor = Visitor(plain)
    visitor.post(visitor.path)
    assert list(plain.participants.values_list("panel_id", flat=True)) == [""]
    panel = seed(id_parameter="SESSION_ID", completion_url="https://example.org/done?c={code}&who={id}")
    assert "lacks your participant id" in Client().get(f"/s/{panel.token}/").text
    assert "done?c=C0DE&amp;who=a%40b" in Visitor(panel, session="a@b").finish()


def test_a_full_study_turns_people_away_before_they_consent(study):
    first = Visitor(study, "a")
    assert "I agree" in Client().get(first.link("c")).text
    Visitor(study, "b")
    full = Client().get(first.link("c"))
    assert (full.status_code, "I agree" in full.text, "return your submission" in full.text) == (409, False, True)
    assert "Instructions" in first.get(first.link("a"), follow=True).text


@pytest.mark.parametrize("parameter", ["uid", "PROLIFIC_PID"])
def test_an_id_alone_does_not_open_a_session(parameter):
    study = seed(id_parameter=parameter)
    owner = Visitor(study, "17", session="")
    for stranger in (Client().get(owner.link("17", "")), Visitor(study, "17", session="").arrival):
        assert (stranger.status_code, "passerby_participant" in stranger.cookies) == (409, False)
    # The first reply to a double click never arrives.
    del owner.cookies["passerby_participant"]
    assert "Instructions" in owner.post(owner.link("17", ""), follow=True).text
    assert study.participants.count() == 1


@pytest.mark.parametrize("id", ["ID", "uid", "undefined", "", "{{%PROLIFIC_PID%}}", "[id]"])
def test_a_link_that_was_not_filled_in_is_refused(id):
    study = seed(id_parameter="uid", pictures=2, controls=1)
    assert (Visitor(study, id).arrival.status_code, study.participants.count()) == (400, 0)


def test_two_people_can_share_a_browser(study):
    browser = Visitor(study, "a")
    first_tab = browser.arrival.url
    assert "I agree" in browser.get(browser.link("b", "second")).text
    browser.post(browser.link("b", "second"))
    assert browser.post(first_tab).status_code == 409
    assert browser.post(first_tab.replace("take", "show"), {}, "application/json").status_code == 409
    browser.finish()
    assert dict(study.participants.values_list("panel_id", "status")) == {"a": "active", "b": "passed"}
    assert "Instructions" in browser.get(browser.link("a"), follow=True).text


def test_anybody_can_withdraw_after_the_close_and_still_be_paid(study):
    finished = Visitor(study, "a")
    finished.finish()
    unfinished = Visitor(study, "b", "second")
    unfinished.step("show")
    setup.transition(study, "close")
    for visitor in (finished, unfinished):
        assert "Withdraw" in visitor.get(visitor.arrival.url).text
        for _ in range(2):
            assert "answers were deleted" in visitor.post(visitor.arrival.url, follow=True).text
    assert not Trial.objects.exists()
    assert "C0DE" in finished.get(finished.arrival.url).text
    assert "C0DE" not in unfinished.get(unfinished.arrival.url).text
    assert [list(row.values()) for row in rows_of(exports.payments(study))] == [
        ["a", "first", "1", "finished, and then withdrew"],
        ["b", "second", "0", "withdrew before finishing"],
    ]


def test_exports_keep_ids_apart_and_text_inert_and_a_participant_can_be_deleted(study, admin_client):
    study.conditions.filter(kind="paper").update(name="50% & \\input{x}")
    Visitor(study, "=panel1").finish()
    judgments = rows_of(exports.judgments(study))
    assert (len(judgments), sum(row["counted"] == "1" for row in judgments)) == (11, 3)
    assert all(row["photo"].startswith("'=") for row in judgments)
    assert [name for name, write in exports.FILES.items() if "panel1" in write(study)] == ["payments.csv"]
    assert r"50\% \& \textbackslash{}input\{x\} & " in admin_client.get(f"/studies/{study.id}/files/table.tex").text
    assert "0.000 ± 0.000" in admin_client.get(study.get_absolute_url()).text

    admin_client.post(f"/studies/{study.id}/act", {"action": "forget", "participant": judgments[0]["participant"]})
    assert (Trial.objects.count(), "panel1" in str(list(Participant.objects.values()))) == (0, False)
    assert Visitor(study, "=panel1").arrival.status_code == 409
