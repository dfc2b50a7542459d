import csv
import io
from datetime import timedelta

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
        self.arrival = self.post(f"{self.path}?PROLIFIC_PID={id}&STUDY_ID=1&SESSION_ID={session}")

    def step(self, action, position=0, **fields):
        return self.post(self.path + action, {"position": position, "page": "one", **fields}, "application/json")

    def finish(self, honest=True):
        while ahead := self.step("resume").json()["next"]:
            _, real, _ = seen(self.get(f"{self.path}pictures/{(position := ahead[0]['position'])}").content)
            self.step("show", position)
            self.step("answer", position, real=real == honest, milliseconds=900)
        return self.get(f"{self.path}take").text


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
    setup.steer(study, "pause")
    assert (Visitor(study, "b").arrival.status_code, visitor.step("show").status_code) == (409, 200)
    setup.steer(study, "resume")
    assert Visitor(study, "b").arrival.status_code == 302
    setup.steer(study, "close")
    assert visitor.step("answer", real=True).status_code == 410


def test_a_plain_link_knows_a_browser_and_another_panel_gets_its_own_url():
    plain = seed()
    visitor = Visitor(plain)
    visitor.post(visitor.path)
    assert list(plain.participants.values_list("panel_id", flat=True)) == [""]
    panel = seed(id_parameter="SESSION_ID", completion_url="https://example.org/done?c={code}&who={id}")
    assert "lacks your participant id" in Client().get(f"/s/{panel.token}/").text
    assert "done?c=C0DE&amp;who=a%40b" in Visitor(panel, session="a@b").finish()


def test_exports_keep_ids_apart_and_text_inert_and_a_participant_can_be_deleted(study, admin_client):
    study.conditions.filter(kind="paper").update(name="50% & \\input{x}")
    Visitor(study, "=panel1").finish()
    judgments = list(csv.DictReader(io.StringIO(exports.judgments(study).removeprefix("\ufeff"))))
    assert (len(judgments), sum(row["counted"] == "1" for row in judgments)) == (11, 3)
    assert all(row["photo"].startswith("'=") for row in judgments)
    assert [name for name, write in exports.FILES.items() if "panel1" in write(study)] == ["payments.csv"]
    assert r"50\% \& \textbackslash{}input\{x\} & " in admin_client.get(f"/studies/{study.id}/files/table.tex").text
    assert "0.000 ± 0.000" in admin_client.get(study.get_absolute_url()).text

    admin_client.post(f"/studies/{study.id}/act", {"action": "forget", "participant": judgments[0]["participant"]})
    assert (Trial.objects.count(), "panel1" in str(list(Participant.objects.values()))) == (0, False)
    assert Visitor(study, "=panel1").arrival.status_code == 409
