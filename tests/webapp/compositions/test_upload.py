import pytest
from django.test import Client

from compositor.core.licences import Use
from compositor.core.photo import MAX_BYTES
from webapp.accounts.ownership import GUEST_COOKIE
from webapp.compositions.forms import BriefForm
from webapp.compositions.models import Composition


def test_the_upload_is_stored_untouched_under_a_name_of_ours(upload, lawn):
    response = upload(name="IMG 1.PNG")
    composition = Composition.objects.get()
    assert response["Location"] == composition.get_absolute_url()
    assert composition.background.upload.read() == lawn.read_bytes()
    assert "IMG" not in composition.background.upload.name
    assert response.cookies[GUEST_COOKIE]["max-age"] == 365 * 24 * 3600


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": b""}, "empty"),
        ({"content": b"hello"}, "not a JPEG"),
        ({"people": 0}, "greater than or equal to 1"),
        ({"people": 501}, "less than or equal to 500"),
        ({"use": "any"}, "valid choice"),
    ],
)
def test_bad_input_is_refused_with_its_cause(upload, fields, message):
    response = upload(**fields)
    assert response.status_code == 400
    assert message in response.text
    assert not Composition.objects.exists()


@pytest.mark.parametrize("path", ["/", "/api/compositions"])
def test_an_oversized_request_is_refused_from_its_header(path):
    response = Client(enforce_csrf_checks=True).post(path, CONTENT_LENGTH=str(2 * MAX_BYTES))
    assert response.status_code == 413
    assert "60 MB" in response.text


def test_a_truncated_photo_fails_with_its_cause(upload, work, client, lawn):
    page = upload(lawn.read_bytes()[:5000])["Location"]
    work()
    assert "truncated" in client.get(page).text


def test_a_name_stays_text(upload, work, client):
    page = upload(name='<img src=x onerror="a">.jpg')["Location"]
    work()
    for text in (client.get(page).text, client.get("/gallery").text):
        assert "&lt;img src=x" in text
        assert "<img src=x" not in text


@pytest.mark.parametrize("name", ["silhouettes", "mine"])
def test_a_switch_is_read_as_written(name):
    def read(text):
        form = BriefForm({"people": 1, name: text})
        return getattr(form.brief(), name) if form.is_valid() else form.errors[name]

    assert [read(text) for text in ("0", "no", "No", "off", "false", "False", "")] == [False] * 7
    assert [read(text) for text in ("1", "yes", "on", "true", "TRUE")] == [True] * 5
    assert read("maybe") == ["Give true or false."]
    assert "checked" not in str(BriefForm({name: "0"})[name])


@pytest.mark.parametrize("use", Use)
def test_every_use_can_be_chosen(upload, client, use):
    assert use.label in client.get("/").text
    upload(use=use.value)
    assert Composition.objects.get().job.arguments["use"] == use
