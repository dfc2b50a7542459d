import pytest
from django.urls import reverse
from django.utils import timezone

from compositor.core.licences import Licence
from compositor.networks import weights
from compositor.render.picture import Renderer
from webapp.api.pictures import picture_names
from webapp.compositions import tasks
from webapp.compositions.models import Background, Composition
from webapp.compositions.submitting import submit, submit_once
from webapp.jobs import queue
from webapp.jobs.models import Job, Worker
from webapp.pool.files import read_cutout
from webapp.pool.models import Segment
from workers import runner


def test_edits_and_exports_never_wait_for_the_network_worker(change, client, finished):
    assert change({"op": "move", "person": 1, "foot": [300, 600]}, {"op": "shuffle"}).status_code == 200
    client.get(f"/api/compositions/{finished.id}/export.psd")
    assert [job.queue for job in Job.objects.order_by("id")] == ["network", "light", "export"]


@pytest.mark.parametrize(
    ("edit", "status", "message"),
    [
        ({"op": "flip", "person": 9}, 422, "no person 9"),
        ({"op": "move", "person": 1, "foot": [5000, 10]}, 422, "outside the photo"),
        ({"op": "add", "foot": [300, 1]}, 422, "horizon"),
        ({"op": "swap", "person": 1, "segment": "nobody"}, 422, "no such person"),
        ({"op": "reveal", "object": 1}, 422, "no object 1"),
        ({"op": "swap", "person": 1, "segment": "a\0"}, 400, "edits.1.swap.segment"),
        ({"op": "scale", "person": 1, "height": float("nan")}, 400, "finite"),
        ({"op": "dance"}, 400, "dance"),
    ],
)
def test_a_bad_edit_says_why_and_undoes_those_before_it(change, finished, client, edit, status, message):
    response = change({"op": "delete", "person": 2}, edit)
    assert (response.status_code, message in response.text) == (status, True), response.text
    state = client.get(f"/api/compositions/{finished.id}").json()
    assert (state["revision"], state["status"]) == (finished.current_id, "done")


def test_of_two_edits_from_one_revision_only_the_first_lands(change, finished):
    submit(finished.background, finished.current, Job.Kind.EDIT, {"edits": [{"op": "delete", "person": 1}]})
    assert change({"op": "delete", "person": 2}).status_code == 409
    assert [person.id for person in Composition.objects.get().current.document.people] == [2]
    assert change(path="undo", revision=finished.current_id).status_code == 409


def test_a_new_edit_ends_redo(change):
    assert change(path="undo").status_code == 422
    change({"op": "flip", "person": 1})
    assert change(path="undo").json()["can_redo"]
    assert not change({"op": "flip", "person": 2}).json()["can_redo"]


def test_an_edit_that_no_worker_takes_is_called_off(finished, client, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(queue, "PATIENCE", 0)
    body = {"revision": finished.current_id, "edits": []}
    assert client.post(f"/api/compositions/{finished.id}/edits", body, "application/json").status_code == 503
    assert not Job.objects.filter(status=Job.Status.QUEUED).exists()


def test_candidates_and_swaps_obey_the_other_peoples_licences(change, client, finished):
    def one(licence):
        return Segment.objects.filter(licence=licence).first().key

    change({"op": "delete", "person": 2}, {"op": "swap", "person": 1, "segment": one(Licence.BY_SA)})
    change({"op": "add", "foot": [300, 600]})
    items = client.get(f"/api/compositions/{finished.id}/people/2/candidates?limit=100").json()["items"]
    assert {item["licence"] for item in items} == {Licence.PUBLIC, Licence.BY, Licence.BY_SA}
    assert change({"op": "swap", "person": 2, "segment": one(Licence.BY_NC)}).status_code == 422


def test_candidates_outlive_new_weights(client, finished, monkeypatch):
    monkeypatch.setattr("compositor.networks.weights.Weights.version", property(lambda _: "newer"), raising=False)
    assert len(client.get(f"/api/compositions/{finished.id}/people/1/candidates").json()["items"]) == 9
    assert Composition.objects.get().current == finished.current


def test_asking_for_candidates_renews_the_objects_alone(client, finished, monkeypatch):
    before = Background.objects.get().analysis.name
    monkeypatch.setitem(vars(weights.BRIDGE), "version", "newer")
    assert len(client.get(f"/api/compositions/{finished.id}/people/1/candidates").json()["items"]) == 9
    assert Background.objects.get().analysis.name != before


def test_candidates_take_every_tag_and_refuse_unknown_ones(client, finished):
    def ask(query):
        return client.get(f"/api/compositions/{finished.id}/people/1/candidates?{query}")

    assert ask("clothing=formal").json()["items"] == []
    items = ask("clothing=formal&clothing=mild&facing=left,front&limit=30").json()["items"]
    assert {item["facing"] for item in items} == {"left", "front"}
    assert "summer, mild, winter" in ask("clothing=smart").json()["errors"]["clothing"][0]
    assert "pose, facing, clothing" in ask("hat=red").json()["errors"]["hat"][0]


def test_a_data_set_names_its_pictures_after_the_uploads():
    uploads = ["a.jpg", "a.jpg", "A.png", "a-2.heic", "c:\\b\\what?.tif", "..", "é" * 120 + ".jpg"]
    names = ["a.jpg", "a-2.jpg", "A-3.jpg", "a-2-2.jpg", "what_.jpg", "photo.jpg", "é" * 100 + ".jpg"]
    assert picture_names(uploads) == names


def test_the_best_quality_moves_a_shuffle_to_the_network_worker_and_is_kept(change, client, finished):
    assert change({"op": "shuffle", "people": 1, "quality": "best"}).json()["document"]["brief"]["quality"] == "best"
    assert Job.objects.latest("id").queue == "network"
    assert client.get(f"/api/compositions/{finished.id}/people/1/candidates").json()["items"]
    assert '<option value="best" selected>' in client.get(finished.get_absolute_url()).text


def test_opening_the_editor_has_the_people_drawn_ahead_and_an_edit_goes_first(client, finished, work, monkeypatch):
    renderer = Renderer(read_cutout, 10)
    monkeypatch.setattr(tasks, "_PREVIEWS", renderer)
    Worker.objects.create(queue=Job.Queue.LIGHT, host="here", seen=timezone.now())
    for _ in range(2):
        assert client.get(reverse("editor", args=[finished.id])).status_code == 200
    warming = queue.claim(Job.Queue.LIGHT)
    edit = submit_once(finished.current, Job.Kind.EDIT, {"edits": []})
    runner.run(warming, None)
    assert Job.objects.get(kind=Job.Kind.WARM).status == Job.Status.QUEUED
    runner.run(claimed := queue.claim(Job.Queue.LIGHT), None)
    assert claimed.pk == edit.pk
    work()
    assert not Job.objects.filter(kind=Job.Kind.WARM).exists()
    assert renderer._drawing.cache_info().currsize == len(finished.current.document.people)
    now = Composition.objects.get()
    assert (now.current.preview, now.size) == (finished.current.preview, finished.size)
