import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.test import Client
from django.utils import timezone

from tests.drawings import dressed
from webapp.compositions.models import Composition
from webapp.errors import OUR_FAULT
from webapp.jobs import queue
from webapp.jobs.models import Job, Worker
from webapp.logs import Lines
from workers import runner

NETWORK = Job.Queue.NETWORK


@pytest.fixture
def job(upload):
    upload()
    return Job.objects.get()


def fall_silent():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    queue.recover(NETWORK)


def test_a_job_is_claimed_once_and_kept_while_its_worker_lives(job):
    assert queue.claim(Job.Queue.LIGHT) is None
    assert queue.claim(NETWORK).attempts == 1
    queue.recover(NETWORK)
    assert queue.claim(NETWORK) is None


def test_a_job_that_kills_its_worker_is_retried_and_then_failed(job):
    for _ in range(queue.MAX_ATTEMPTS):
        assert queue.claim(NETWORK)
        fall_silent()
    job.refresh_from_db()
    assert (job.status, job.error) == (Job.Status.FAILED, "The worker stopped on this photo 3 times.")


def test_a_worker_taken_for_dead_cannot_finish(job):
    slow = queue.claim(NETWORK)
    fall_silent()
    queue.claim(NETWORK)
    with pytest.raises(queue.JobLostError), queue.finishing(slow):
        pass


def test_deleting_during_a_job_leaves_no_result_behind(job, networks, monkeypatch):
    finishing, earlier = queue.finishing, set(settings.MEDIA_ROOT.glob("compositions/*"))
    monkeypatch.setattr(queue, "finishing", lambda *given: Composition.objects.all().delete() and finishing(*given))
    runner.run(queue.claim(NETWORK), networks)
    assert not Composition.objects.exists()
    assert set(settings.MEDIA_ROOT.glob("compositions/*")) == earlier


def test_healthz_waits_for_every_worker(client):
    for name in Job.Queue.values:
        assert client.get("/healthz").status_code == 503
        Worker.objects.create(queue=name, host="here", seen=timezone.now())
    assert client.get("/healthz").status_code == 200


def test_a_page_asks_less_often_the_further_back_it_is_and_the_longer_it_has_waited(upload, client):
    pages = [upload()["Location"] for _ in range(3)]

    def pauses(waited):
        Job.objects.update(created=timezone.now() - timedelta(seconds=waited))
        return [int(re.search(r"every (\d+)ms", client.get(f"{page}/progress").text)[1]) for page in pages]

    assert pauses(-60) == [50, 100, 150]
    assert pauses(60) == [250, 500, 750]


def test_owners_take_turns_and_imports_wait_for_everybody(upload, send, client):
    send({"a.png": dressed(1), "b.png": dressed(2)}, wait=False)
    assert queue.claim(NETWORK).kind == "import"
    batch = [upload(name="batch.jpg")["Location"] for _ in range(4)]
    page = upload(name="single.jpg", by=(other := Client()))["Location"]
    assert "number 2 in the queue" in other.get(page).text
    assert client.get(batch[-1].replace("/c/", "/api/compositions/")).json()["place"] == 5
    order = [queue.claim(NETWORK) for _ in range(6)]
    assert [job.kind if job.chore else job.picturejob.composition.name[0] for job in order] == [*"bsbbb", "import"]


def test_a_failure_is_logged_with_the_jobs_id(job, networks, monkeypatch, caplog):
    caplog.handler.addFilter(Lines())
    monkeypatch.setattr("webapp.compositions.tasks.compose", None)
    runner.run(queue.claim(NETWORK), networks)
    assert caplog.records[-1].job == f"job={job.pk} "
    assert Job.objects.values_list("error", "code").get() == (OUR_FAULT, 500)
