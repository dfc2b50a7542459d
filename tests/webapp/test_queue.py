from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from webapp.compositions import queue
from webapp.compositions.models import Composition, Job, Worker
from workers import jobs

NETWORK = Job.Queue.NETWORK


@pytest.fixture
def job(upload):
    upload()
    return Job.objects.get()


def fall_silent():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    queue.recover(NETWORK)


def test_a_job_is_claimed_once_and_kept_while_its_worker_lives(job):
    assert queue.claim(job.pk, Job.Queue.LIGHT) is None
    assert queue.claim(job.pk, NETWORK).attempts == 1
    queue.recover(NETWORK)
    assert queue.claim(job.pk, NETWORK) is None


def test_a_job_that_kills_its_worker_is_retried_and_then_failed(job):
    for _ in range(queue.MAX_ATTEMPTS):
        assert queue.claim(job.pk, NETWORK)
        fall_silent()
    job.refresh_from_db()
    assert (job.status, job.error) == (Job.Status.FAILED, "The worker stopped on this photo 3 times.")


def test_a_worker_taken_for_dead_cannot_finish(job):
    slow = queue.claim(job.pk, NETWORK)
    fall_silent()
    queue.claim(job.pk, NETWORK)
    with pytest.raises(queue.JobLostError), queue.finishing(slow):
        pass


def test_deleting_during_a_job_leaves_no_result_behind(job, networks, monkeypatch):
    finishing, earlier = queue.finishing, set(settings.MEDIA_ROOT.glob("compositions/*"))
    monkeypatch.setattr(queue, "finishing", lambda job: Composition.objects.all().delete() and finishing(job))
    jobs.run(queue.claim(job.pk, NETWORK), networks)
    assert not Composition.objects.exists()
    assert set(settings.MEDIA_ROOT.glob("compositions/*")) == earlier


def test_healthz_waits_for_every_worker(client):
    for name in Job.Queue.values:
        assert client.get("/healthz").status_code == 503
        Worker.objects.create(queue=name, host="here", seen=timezone.now())
    assert client.get("/healthz").status_code == 200
