import os
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from webapp.compositions.models import Composition
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.models import Import
from workers import runner


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def stranger():
    return Client()


@pytest.fixture
def work(remembering_networks, monkeypatch):
    """Does the waiting jobs as the workers would, also whenever a request waits for one."""

    def work():
        while job := Job.objects.filter(status=Job.Status.QUEUED).first():
            runner.run(queue.claim(job.queue), remembering_networks if job.queue == Job.Queue.NETWORK else None)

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


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    """A block at whose end files are deleted, as they are when a real transaction commits."""
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def send(client, work):
    """Imports files, given by name, and does the work. They are the sender's own, unless staff say `common`."""

    def send(files, by=client, common=False, wait=True, **fields):
        uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
        response = by.post("/pool/add" if common else "/people/add", {"files": uploads, **fields})
        assert response.status_code == 303, response.text
        if wait:
            work()
        return Import.objects.first()

    return send


@pytest.fixture
def own_media(settings, tmp_path):
    """For tests that delete the pool's files, which no rollback brings back."""
    settings.MEDIA_ROOT = shutil.copytree(settings.MEDIA_ROOT, tmp_path / "media", copy_function=os.link)
    return settings.MEDIA_ROOT
