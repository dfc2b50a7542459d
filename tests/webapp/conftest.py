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
def work(networks):
    """Does the waiting jobs as the two workers would: only one has networks."""

    def work():
        while job := Job.objects.filter(status=Job.Status.QUEUED).first():
            jobs.run(queue.claim(job.pk, job.queue), networks if job.queue == Job.Queue.NETWORK else None)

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
