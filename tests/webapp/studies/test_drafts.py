"""Changing a draft. Its pictures are drawn here, so that no network runs; test_setup.py makes real ones."""

from collections import Counter
from contextlib import nullcontext
from io import StringIO
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from tests.drawings import saved
from tests.seeded_study import seed
from webapp.commands.base import PasserbyCommand
from webapp.studies import plan, tasks
from webapp.studies.forms import StudyForm
from webapp.studies.models import Study

DEFAULTS = {name: field.initial for name, field in StudyForm.base_fields.items() if field.initial}
SETTINGS = DEFAULTS | {"title": "A study", "kinds": ["default"], "pictures": 2, "controls": 1}
CONSENT = "Ethics approval 2027/14 <of our own>"


def photos(*numbers):
    return [SimpleUploadedFile(f"{n}.png", saved(np.full((96, 128, 3), n, np.uint8), "PNG")) for n in numbers]


def backgrounds(study, **which):
    return sorted(study.stimuli.filter(real=False, **which).values_list("material__name", flat=True))


@pytest.fixture(autouse=True)
def _no_networks(monkeypatch):
    pixels = np.zeros((48, 64, 3), np.uint8)

    def real_photo(material, role, _):
        condition = material.study.conditions.get(kind="real") if role == "test" else None
        return tasks.RenderedStimulus(pixels, role, condition, real=True)

    monkeypatch.setattr(tasks, "Scene", SimpleNamespace(of=lambda *_: None))
    monkeypatch.setattr(tasks, "_real_photo", real_photo)
    monkeypatch.setattr(tasks, "_obvious_fake", lambda _, role, __: [tasks.RenderedStimulus(pixels, role)])
    monkeypatch.setattr(
        tasks, "_composites", lambda _, condition, *__: [tasks.RenderedStimulus(pixels, "test", condition)]
    )


@pytest.fixture
def draft(admin_client, work):
    """Complete, with no background to spare."""
    admin_client.post("/studies/new", SETTINGS | {"backgrounds": photos(*range(5)), "real": photos(*range(100, 110))})
    work()
    return Study.objects.get()


@pytest.fixture
def act(admin_client, work, draft):
    def act(action, **fields):
        response = admin_client.post(f"/studies/{draft.id}/act", {"action": action, **fields})
        work()
        draft.refresh_from_db()
        return response

    return act


def test_no_background_serves_twice(draft, act):
    assert plan.obstacles(draft) == []
    assert backgrounds(draft) == ["0.png", "1.png", "2.png", "3.png", "4.png"]
    act("drop", photo=draft.materials.get(name="0.png").id)
    assert plan.obstacles(draft) == ["It needs 1 more backgrounds."]
    act("design", **SETTINGS | {"controls": 2})
    assert plan.obstacles(draft) == ["It needs 2 more backgrounds."]
    act("add", backgrounds=photos(5, 6))
    assert backgrounds(draft, role="test") == ["1.png", "5.png"]
    assert backgrounds(draft, condition=None) == ["2.png", "3.png", "4.png", "6.png"]


def test_a_stored_draft_whose_fakes_repeat_a_background_is_not_launched(draft, act):
    draft.stimuli.filter(role="practice", real=False).update(material=draft.materials.get(name="0.png"))
    assert "2 obvious fakes repeat a background" in act("launch").text
    act("add")
    assert len(set(backgrounds(draft))) == 5
    assert act("launch").status_code == 302


def test_a_draft_takes_more_pictures_from_another_system(draft, act):
    ours = set(draft.stimuli.all())
    act("add", other="Theirs", others=photos(0))
    assert plan.obstacles(draft) == ["“Theirs” needs one picture for each of 1.png. Add them, or drop those."]
    replaced = draft.stimuli.get(condition__name="Theirs")
    act("add", other="Theirs", others=photos(0, 1))
    assert (plan.obstacles(draft), backgrounds(draft, condition__name="Theirs")) == ([], ["0.png", "1.png"])
    assert replaced not in draft.stimuli.all()
    assert ours < set(draft.stimuli.all())

    act("design", **SETTINGS | {"pictures": 3})
    act("add", backgrounds=photos(5))
    assert draft.materials.get(name="5.png").dropped == "“Theirs” has no picture of this name."
    act("add", other="Theirs", others=photos(5))
    assert backgrounds(draft, role="test") == sorted(["0.png", "1.png", "5.png"] * 2)
    act("design", **SETTINGS, removed="Theirs")
    assert set(draft.stimuli.all()) == ours


def test_a_draft_takes_other_settings_and_keeps_the_pictures_that_still_fit(draft, act):
    before = set(draft.stimuli.all())
    act("design", **SETTINGS | {"kinds": ["default", "paper", "real"], "seconds": 4})
    assert before < set(draft.stimuli.all())
    assert draft.seconds == 4
    kinds = Counter(draft.stimuli.filter(role="test").values_list("condition__kind", flat=True))
    assert kinds == {"default": 2, "paper": 2, "real": 2}

    act("design", **SETTINGS, silhouettes="on")
    assert not before & set(draft.stimuli.all())
    assert (draft.opinions, draft.stimuli.filter(role="example").count(), plan.obstacles(draft)) == (11, 4, [])
    act("launch")
    assert act("design", **SETTINGS).status_code == 409
    assert draft.silhouettes


@pytest.mark.parametrize(("given", "expected"), [("0", [False]), ("no", [False]), ("on", [True]), ("perhaps", [])])
def test_silhouettes_are_on_only_if_asked_for(admin_client, given, expected):
    admin_client.post("/studies/new", SETTINGS | {"silhouettes": given})
    assert list(Study.objects.values_list("silhouettes", flat=True)) == expected


def test_a_refused_form_keeps_what_was_typed(admin_client, draft, act):
    typed = SETTINGS | {"consent": CONSENT}
    damaged = SimpleUploadedFile("photos.zip", b"not a ZIP")
    for response in (
        admin_client.post("/studies/new", typed | {"kinds": []}),
        admin_client.post("/studies/new", typed | {"other": "Passerby", "others": photos(0), "real": damaged}),
        act("recruiting", consent=CONSENT, completion_url="http://example.org"),
    ):
        assert response.status_code == 400
        assert "Ethics approval 2027/14 &lt;of our own&gt;" in response.text
    assert list(Study.objects.values_list("consent", flat=True)) == [DEFAULTS["consent"]]
    assert 'value="Renamed"' in act("design", **SETTINGS | {"title": "Renamed", "kinds": []}).text
    assert (draft.title, draft.kinds) == ("A study", ["default"])


def test_a_running_prolific_study_keeps_a_completion_code(admin_client):
    study = seed(id_parameter="PROLIFIC_PID", pictures=2, controls=1)
    for code, status in (("", 400), ("NEW", 302)):
        fields = {"action": "recruiting", "completion_code": code, "consent": CONSENT}
        assert admin_client.post(f"/studies/{study.id}/act", fields).status_code == status
    assert Study.objects.values_list("completion_code", "consent").get() == ("NEW", DEFAULTS["consent"])


def test_delete_asks_first_while_the_pictures_are_being_made(admin_client):
    page = admin_client.post("/studies/new", SETTINGS, follow=True).text
    assert "Making the pictures" in page
    assert 'value="delete" data-confirm=' in page


def test_the_command_creates_edits_and_launches(work, monkeypatch, tmp_path):
    def study(*arguments):
        call_command("study", *map(str, arguments), stdout=(output := StringIO()))
        return output.getvalue()

    def folder(name, *numbers):
        (tmp_path / name).mkdir()
        for photo in photos(*numbers):
            (tmp_path / name / photo.name).write_bytes(photo.read())
        return tmp_path / name

    monkeypatch.setattr(PasserbyCommand.runtime, "services", nullcontext)
    monkeypatch.setattr(PasserbyCommand.runtime, "work_off", lambda *_: work())
    given = ["--backgrounds", folder("few", 0, 1, 2), "--real", folder("real", *range(100, 107))]
    with pytest.raises(CommandError, match="not ready"):
        study("create", "Mine", "--conditions", "paper", "--pictures", 2, "--controls", 1, "--silhouettes", *given)
    id = Study.objects.get().id
    assert "Ready to launch" in study("edit", id, "--backgrounds", folder("more", 3, 4), "--seconds", 5)
    assert Study.objects.values_list("title", "pictures", "seconds", "silhouettes").get() == ("Mine", 2, 5, True)
    study("edit", id, "--no-silhouettes")
    assert (Study.objects.get().silhouettes, Study.objects.get().kinds) == (False, ["paper"])
    printed = study("launch", id)
    assert f"/s/{Study.objects.get().token}/" in printed
    assert ":8000" not in printed
