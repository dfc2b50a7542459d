import random
import shutil
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from compositor.core.document import Document
from tests.fuzzing import mutated
from tests.running import passerby
from webapp.accounts import limits
from webapp.accounts.models import Tally, Token
from webapp.accounts.ownership import owner_for
from webapp.compositions.models import Composition
from webapp.errors import DISK_FULL
from webapp.jobs.models import Job


@pytest.mark.parametrize(("limit", "value"), [("QUEUED", 2), ("UPLOADS", 2), ("STORAGE_MB", 1)])
def test_a_guest_cannot_dodge_a_limit_by_dropping_their_cookie(upload, settings, lawn, limit, value):
    settings.LIMITS = settings.LIMITS | {limit: value}
    content = lawn.read_bytes().ljust(400_000, b"\0")
    assert [upload(content, by=Client()).status_code for _ in range(3)] == [303, 303, 429]
    assert upload(content, by=Client(headers={"X-Forwarded-For": "192.0.2.9"})).status_code == 429
    assert upload(content, by=Client(REMOTE_ADDR="192.0.2.9")).status_code == 303
    assert "192.0" not in str([*Tally.objects.values(), *Job.objects.values()])


def test_behind_the_proxy_its_own_entry_counts_and_ipv6_by_network(rf, settings):
    settings.PUBLIC_URL = "https://passerby.example.org"
    forwarded = ("192.0.2.1, 2001:db8::1", "192.0.2.2, 2001:db8::2", "2001:db8:1::1")
    first, second, third = (limits.client_of(rf.get("/", headers={"X-Forwarded-For": one})) for one in forwarded)
    assert first == second != third


def test_the_hash_of_an_address_expires(upload, work):
    upload()
    work()
    Tally.objects.update(expires=timezone.now() - timedelta(seconds=1))
    limits.forget_expired()
    assert (Tally.objects.count(), Job.objects.get().client) == (0, "")


def test_full_storage_stops_edits_and_not_exports_or_deleting(finished, change, client, settings, upload):
    assert limits.storage_of(finished.owner) > finished.background.upload.size + finished.current.preview.size
    Composition.objects.update(size=limits.quota() + 1)
    assert change({"op": "flip", "person": 1}).status_code == upload().status_code == 413
    assert client.get(f"/api/compositions/{finished.id}/export.jpg").status_code == 200
    client.delete(f"/api/compositions/{finished.id}")
    assert upload().status_code == 303


@pytest.mark.parametrize("path", ["/accounts/login", "/admin/login/"])
def test_guessing_a_password_is_stopped_and_logging_in_often_is_not(path):
    def log_in(password, name="visitor", **client):
        return Client(**client).post(path, {"username": name, "password": password}).status_code

    User.objects.create_user("visitor", password="right")
    assert {log_in("right") for _ in range(12)} == {302}
    assert [log_in("wrong") for _ in range(11)] == [200] * 10 + [429]
    assert [log_in("right", "ｖisitor"), log_in("right", REMOTE_ADDR="192.0.2.9")] == [429, 302]


def test_a_full_disk_is_named_and_damages_nothing(finished, change, upload, client, settings, monkeypatch):
    files, usage = set(settings.MEDIA_ROOT.rglob("*")), shutil.disk_usage("/")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        answers = [
            upload(),
            change({"op": "flip", "person": 1}),
            client.get(f"/api/compositions/{finished.id}/export.jpg"),
        ]
    assert [(answer.status_code, DISK_FULL[-40:] in answer.text) for answer in answers] == [(507, True)] * 3
    assert (Composition.objects.get().current, set(settings.MEDIA_ROOT.rglob("*"))) == (finished.current, files)
    assert change({"op": "flip", "person": 1}).status_code == 200


def test_no_odd_edit_is_our_fault(change, finished):
    chance, stroke = random.Random(0), {"points": [[100, 500], [300, 600]], "radius": 30}
    edits = [
        {"op": "add", "foot": [300, 600]},
        {"op": "scale", "person": 1, "height": 200},
        {"op": "horizon", "row": 200},
        {"op": "reference", "foot": [300, 600], "height": 200, "metres": 2},
        {"op": "sun", "direction": 30, "length": 1, "strength": 0.5},
        {"op": "paint", "zone": "allowed", **stroke},
        {"op": "adjust", "person": 1, "motion": 0.1},
    ]
    assert {change(mutated(chance.choice(edits), chance)).status_code for _ in range(150)} == {200, 400, 422}


def test_a_damaged_document_is_read_or_refused(finished):
    chance, refused = random.Random(0), 0
    for _ in range(1000):
        try:
            document = Document.model_validate(mutated(finished.current.content, chance))
        except ValueError:
            refused += 1
        else:
            assert Document.model_validate_json(document.model_dump_json()) == document
    assert 500 < refused < 1000


def test_metrics_are_for_staff(client, admin_user, upload):
    upload()
    assert client.get("/metrics").status_code == 403
    scraped = client.get("/metrics", headers={"Authorization": f"Bearer {Token.issue(owner_for(admin_user), 'x')}"})
    assert 'passerby_jobs{queue="network",status="queued"} 1.0' in scraped.text


def test_a_public_site_passes_the_deployment_checks_and_forbids_inline_code(client):
    result = passerby(
        "check",
        "--deploy",
        "--fail-level=WARNING",
        DJANGO_ALLOW_ASYNC_UNSAFE="",
        PASSERBY_PUBLIC_URL="https://passerby.example.org",
    )
    assert result.returncode == 0, result.stderr
    policy = client.get("/")["Content-Security-Policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)


def test_the_disk_that_is_measured_is_the_media_folders(upload, settings, monkeypatch):
    usage = shutil.disk_usage("/")
    full = {str(settings.MEDIA_ROOT): usage._replace(free=1000)}
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full.get(str(folder), usage))
    assert upload().status_code == 507
