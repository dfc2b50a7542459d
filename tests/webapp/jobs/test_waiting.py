from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from webapp.compositions.models import Composition, Revision
from webapp.compositions.submitting import submit_once
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job, Worker

FLIP = {"edits": [{"op": "flip", "person": 1}]}


def export(revision, format):
    return submit_once(revision, Job.Kind.EXPORT, {"format": format})


def refusal_of(job):
    with pytest.raises(RefusalError) as refused:
        watch = queue.Watch(job)
        for _ in range(3):
            watch.is_done()
    assert refused.value.status == 503
    return str(refused.value)


@pytest.fixture
def live_workers():
    for name in Job.Queue.values:
        Worker.objects.create(queue=name, host="here", seen=timezone.now() + timedelta(hours=1))


def test_identical_requests_share_a_job_and_an_owner_has_only_so_many(finished, client, settings, upload, work):
    upload(by=Client())
    work()
    theirs = Revision.objects.latest("id")
    settings.LIMITS = settings.LIMITS | {"WAITING": 2}
    first, second = export(finished.current, "png"), export(finished.current, "psd")
    assert export(finished.current, "png") == first != second
    assert client.get(f"/api/compositions/{finished.id}/export.zip").status_code == 429
    other = export(theirs, "png")
    assert [queue.claim(Job.Queue.EXPORT).pk for _ in range(3)] == [first.pk, other.pk, second.pk]


def test_a_huge_export_has_a_worker_of_its_own(finished):
    revision = finished.current
    assert export(revision, "psd").queue == Job.Queue.EXPORT
    revision.content |= {"width": 8000, "height": 6000}
    assert [export(revision, format).queue for format in ("jpg", "zip")] == [Job.Queue.EXPORT, Job.Queue.LARGE]


def test_a_dead_worker_is_named(finished, monkeypatch):
    monkeypatch.setattr(queue, "WORKER_GRACE", 0)
    assert "export worker is not running" in refusal_of(export(finished.current, "png"))
    assert not Job.objects.unfinished().exists()


def test_a_slow_edit_is_called_off_and_a_slow_export_goes_on(finished, live_workers, monkeypatch):
    monkeypatch.setattr(queue, "PATIENCE", 0)
    assert "too busy" in refusal_of(submit_once(finished.current, Job.Kind.EDIT, FLIP))
    assert "the work goes on" in refusal_of(export(finished.current, "png"))
    assert Job.objects.unfinished().get().kind == Job.Kind.EXPORT


def test_an_edit_that_was_refused_for_want_of_postgres_is_never_applied(finished, work, monkeypatch):
    def no_database():
        raise OperationalError

    job = submit_once(finished.current, Job.Kind.EDIT, FLIP)
    monkeypatch.setattr(queue, "live_workers", no_database)
    assert not queue.Watch(job).is_done()
    monkeypatch.setattr(queue, "PATIENCE", -10)
    assert "database does not answer" in refusal_of(job)
    work()
    assert Composition.objects.get().current == finished.current
    assert Job.objects.get(id=job.pk).code == 503
