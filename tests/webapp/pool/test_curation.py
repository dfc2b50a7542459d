import io

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.test import Client
from PIL import Image

from tests.drawings import dressed
from webapp.accounts import takeout
from webapp.compositions.models import Export
from webapp.compositions.purging import NOTE
from webapp.compositions.submitting import submit
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import intake
from webapp.pool.files import read_cutout
from webapp.pool.models import Change, Import, Segment, Tombstone
from webapp.pool.purge import purge
from webapp.pool.starter import load_starter_pool
from workers import runner


def picture(client, composition, name="export.png"):
    return np.asarray(Image.open(io.BytesIO(client.get(f"/api/compositions/{composition.id}/{name}").getvalue())))


def test_a_bulk_change_is_recorded_and_undone_as_one_but_not_over_anothers(curate, admin_client):
    keys, other = ["figure-0", "figure-1", "figure-2"], Client()
    other.force_login(User.objects.create_user("second", is_staff=True))
    curate("changes", keys=keys, tags={"light": "sun"})
    curate("changes", keys=keys, status="rejected", licence="NoDerivs")
    curate("changes", by=other, keys=keys[:1], status="pending")
    assert [one["status"] for one in curate("undo").json()] == ["pending", "approved", "approved"]
    assert [one["tags"]["light"] for one in curate("undo").json()] == ["soft"] * 3
    assert curate("undo").status_code == 422
    assert "second changed status from “rejected” to “pending”" in admin_client.get("/segments/figure-0").text


def test_the_grid_filters_sorts_and_finds_similar(admin_client, send):
    def shown(query):
        return [one.key for one in admin_client.get(f"/pool?{query}").context["segments"]]

    new = send({"a.png": dressed(1)}, by=admin_client, common=True).segments.get()
    assert shown("status=pending") == shown(f"similar={new.key}")[:1] == shown("order=newest")[:1] == [new.key]
    assert set(shown("pose=walking&facing=left&status=approved")) == {f"figure-{n}" for n in range(1, 30, 6)}
    assert len(shown("start=x&order=y&q=%00")) == 31


def test_coverage_counts_the_approved_and_those_swapped_out(admin_client, change, finished):
    first, second = (person.segment for person in finished.current.document.people)
    change({"op": "delete", "person": 2}, {"op": "swap", "person": 1, "segment": second})
    Segment.objects.filter(key="figure-0").update(status="rejected")
    page = admin_client.get("/pool/coverage").context
    assert [share.everyone for share in page["axes"]["pose"]] == [14, 15, 0, 0, 0]
    assert [one.key for one in page["swapped"]] == [first]


def test_correcting_or_retiring_never_changes_a_saved_picture(curate, client, finished):
    before, segment = picture(client, finished), Segment.objects.get(key=finished.current.document.people[0].segment)
    box = segment.box
    after = curate(f"{segment.key}/mask", points=[[box.x0, box.y0], [box.x1, box.y0]], radius=12, add=False).json()
    assert after["box"][1] == pytest.approx(box.y0 + 12, abs=2)
    nose = after["box"][1] + after["tags"]["keypoints"][0][1] * (after["box"][3] - after["box"][1])
    assert nose == pytest.approx(box.y0 + 0.08 * box.height, abs=0.1)
    curate("changes", keys=[segment.key], status="rejected")
    Export.objects.all().delete()
    read_cutout.cache_clear()
    load_starter_pool()
    assert (picture(client, finished) == before).all()
    curate("undo")
    assert curate("undo").json()[0]["box"] == list(box)


def test_a_purge_leaves_no_pixels_tells_the_owner_and_lasts(
    own_media, finished, change, client, curate, committing, send, lawn
):
    change({"op": "flip", "person": 2})
    finished.refresh_from_db()
    gone = finished.current.document.people[0]
    segment, shown = Segment.objects.get(key=gone.segment), picture(client, finished)
    names = [
        *segment.cutouts.values(),
        segment.photo.file.name,
        segment.photo.small.name,
        Export.objects.get().file.name,
    ]
    names += finished.revisions.values_list("preview", flat=True)
    cutout = (own_media / segment.cutouts["soft"]).read_bytes()
    with committing():
        assert curate(f"{segment.key}/purge").status_code == 204
    assert not any((own_media / name).exists() for name in names)

    assert [NOTE in client.get("/gallery").text for _ in range(2)] == [True, False]
    assert len(change(path="undo").json()["people"]) == 1
    state, chest = change(path="redo").json(), (round(gone.box.y0 + 0.35 * gone.height), round(gone.foot[0]))
    assert ([person["id"] for person in state["people"]], state["notes"]) == ([2], [NOTE])
    assert (picture(client, finished)[chest] == np.asarray(Image.open(lawn))[chest]).all()
    assert (
        np.abs(picture(client, finished, f"revisions/{state['revision']}.jpg")[chest] - shown[chest].astype(int)).max()
        > 40
    )

    load_starter_pool()
    assert not Segment.objects.filter(key=segment.key).exists()
    assert "purged" in next(intake.skipped(send({"back.png": cutout})))["reason"]


def test_a_purge_during_a_job_is_not_undone_by_it(own_media, finished, networks, monkeypatch, work):
    key, finishing = finished.current.document.people[0].segment, queue.finishing
    submit(finished.background, finished.current, Job.Kind.EDIT, {"edits": [{"op": "flip", "person": 2}]})
    with monkeypatch.context() as patch:
        patch.setattr(
            queue, "finishing", lambda *given: purge(Segment.objects.get(key=key), "a test") or finishing(*given)
        )
        runner.run(queue.claim("light"), None)
    work()
    assert [len(revision.document.people) for revision in finished.revisions.all()] == [1, 1]


@pytest.mark.slow
def test_an_owner_deletes_a_private_person_and_may_add_them_again(send, client):
    key = send({"a.png": dressed(1)}).segments.get().key
    client.post(f"/segments/{key}/purge")
    assert send({"a.png": dressed(1)}).segments.get().key != key


def test_undo_changes_nobody_but_those_who_are_named(curate):
    curate("changes", keys=["figure-0", "figure-1"], status="rejected")
    curate("changes", keys=["figure-2"], status="rejected")
    assert curate("undo", keys=[]).status_code == 422
    assert [one["key"] for one in curate("undo", keys=["figure-1", "figure-3"]).json()] == ["figure-1"]
    assert set(Segment.objects.filter(status="rejected").values_list("key", flat=True)) == {"figure-0", "figure-2"}


@pytest.mark.slow
def test_correcting_a_ready_made_cut_out_keeps_its_colours(send, admin_client, brush_top):
    person = send({"a.png": dressed(1)}, by=admin_client, common=True).segments.get()
    before = read_cutout(person.cutouts["soft"])
    brush_top(person, 0.05)
    person.refresh_from_db()
    assert (read_cutout(person.cutouts["soft"])[-200:] == before[-200:]).all()


@pytest.mark.parametrize("by_an_admin", [False, True])
def test_a_deleted_curators_name_is_removed(own_media, curate, send, admin_client, by_an_admin):
    leaver = Client()
    leaver.force_login(user := User.objects.create_user("leaver", is_staff=True))
    curate("changes", by=leaver, keys=["figure-0"], status="rejected")
    curate("changes", keys=["figure-0"], status="approved")
    curate("figure-1/purge", by=leaver)
    send({"notes.txt": b"text"}, by=leaver, common=True)
    if by_an_admin:
        user.delete()
    else:
        takeout.delete(user.owner)
    names = [name for model in (Change, Import, Tombstone) for name in model.objects.values_list("by", flat=True)]
    assert names == ["admin", *["a deleted account"] * 3]
    assert "a deleted account changed status" in admin_client.get("/segments/figure-0").text
