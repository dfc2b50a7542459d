import io
import re

import numpy as np
import pytest
from django.conf import settings
from PIL import Image

from compositor.core.licences import Licence
from webapp.compositions.models import Composition
from webapp.jobs.models import Job


def test_the_page_credits_everyone(finished, client):
    text = client.get(finished.get_absolute_url()).text
    assert len(finished.current.document.credits) == 2
    assert all(credit.source in text for credit in finished.current.document.credits)


@pytest.mark.parametrize(
    ("licence", "terms"),
    [(Licence.BY, []), (Licence.BY_NC, ["non-commercial use only"]), (Licence.BY_SA, ["shared only under"])],
)
def test_the_page_binds_the_picture_only_where_a_licence_does(finished, client, licence, terms):
    revision = finished.current
    for person in revision.content["people"]:
        person["credit"]["licence"] = licence
    revision.save()
    text = client.get(finished.get_absolute_url()).text
    credits = text[text.index("<h2>Credits") : text.rindex("data-copy")]
    assert f">{licence}<" in credits
    assert re.findall("non-commercial use only|shared only under|this picture under", credits) == terms


def test_shuffle_makes_another_picture_without_the_networks(finished, client, work):
    first = finished.current
    client.post(f"/c/{finished.id}/shuffle", {"people": 3, "use": "commercial", "revision": first.pk})
    work()
    finished = Composition.objects.get()
    assert (finished.job.queue, finished.job.status) == (Job.Queue.LIGHT, Job.Status.DONE)
    assert finished.current != first
    assert len(finished.current.document.people) == 3
    assert "NC" not in finished.current.document.licence


def test_a_method_that_needs_the_networks_moves_to_their_worker(finished, client, work):
    client.post(f"/c/{finished.id}/shuffle", {"people": 1, "method": "paper", "revision": finished.current_id})
    work()
    job = Job.objects.latest("id")
    assert (job.queue, job.status, job.attempts) == (Job.Queue.NETWORK, Job.Status.DONE, 1)


def test_png_is_rendered_on_request_and_leaves_the_sky_untouched(finished, client, work, lawn):
    response = client.get(f"/api/compositions/{finished.id}/export.png")
    assert response["Content-Disposition"] == 'attachment; filename="lawn-passerby.png"'
    changed = (np.asarray(Image.open(io.BytesIO(response.getvalue()))) != np.asarray(Image.open(lawn))).any(-1)
    assert changed.any()
    assert not changed[:40].any()


def test_delete_removes_every_file(upload, work, client, django_capture_on_commit_callbacks):
    def files():
        return set(settings.MEDIA_ROOT.glob("compositions/*"))

    earlier = files()
    with django_capture_on_commit_callbacks(execute=True):
        page = upload()["Location"]
        work()
        composition = Composition.objects.get()
        client.post(f"{page}/shuffle", {"people": 1, "method": "paper", "revision": composition.current_id})
        work()
        assert client.get(f"/api/compositions/{composition.id}/export.zip").getvalue()
        assert files() > earlier
        client.post(f"{page}/delete")
    assert files() == earlier
    assert client.get(page).status_code == 404


def test_the_admin_lists_jobs(finished, admin_client, client):
    assert "1 job" in admin_client.get("/admin/jobs/job/").text
    assert client.get("/admin/jobs/job/").status_code == 302


def test_shuffle_from_a_stale_page_is_refused(finished, client, change):
    change({"op": "flip", "person": 1})
    page = client.post(f"/c/{finished.id}/shuffle", {"people": 3, "revision": finished.current_id}, follow=True)
    assert "another tab" in page.text
    assert not Job.objects.filter(status=Job.Status.QUEUED).exists()
