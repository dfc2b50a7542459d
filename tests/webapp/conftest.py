import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from webapp.compositions import queue
from webapp.compositions.models import Composition, Job
from workers import jobs


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def stranger():
    return Client()


@pytest.fixture
def work(networks, monkeypatch):
    """Does the waiting jobs as the workers would, also whenever a request waits for one."""

    def work():
        while job := Job.objects.filter(status=Job.Status.QUEUED).first():
            jobs.run(queue.claim(job.pk, job.queue), networks if job.queue == Job.Queue.NETWORK else None)

    wait = queue.wait
    monkeypatch.setattr(queue, "wait", lambda job: work() or wait(job))
    return work


@pytest.fixture
def upload(client, lawn):
    def upload(content=None, name="lawn.jpg", path="/", by=client, **fields):
        photo = SimpleUploadedFile(name, lawn.read_bytes() if content is None else content)
        return by.post(path, {"photo": photo, "people": 2, **fields})

    return upload


@pytest.fixture
def finished(upload, work):
    """A composition that `client` owns as a guest."""
    upload()
    work()
    return Composition.objects.get()


@pytest.fixture
def change(client, finished):
    """Posts to `finished` from its current revision, unless another is given."""

    def change(*edits, path="edits", **body):
        body = {"revision": Composition.objects.get().current_id, "edits": edits, **body}
        return client.post(f"/api/compositions/{finished.id}/{path}", body, "application/json")

    return change
