from importlib.metadata import version
from uuid import uuid4

import pytest
from django.test import Client

from webapp.errors import OUR_FAULT

PATH = "/api/compositions"
LINK = {"Sec-Fetch-Mode": "navigate"}


@pytest.fixture
def guest(upload, client):
    upload()
    return client


def test_each_refusal_is_a_sentence_in_json(guest, stranger):
    answers = [
        (stranger.get(PATH), 401, "not logged in"),
        (stranger.get(PATH, headers={"Authorization": "Bearer old"}), 401, "revoked"),
        (guest.get(f"{PATH}/{uuid4()}"), 404, "nothing of yours"),
        (guest.get(f"{PATH}/no-id"), 404, "/api/docs"),
        (guest.put(PATH), 405, "not PUT"),
        (guest.post(f"{PATH}/{uuid4()}/edits", "{", "application/json"), 400, "not valid JSON"),
        (guest.post(f"{PATH}/{uuid4()}/edits", " " * 3_000_000, "application/json"), 400, "smaller parts"),
    ]
    for answer, status, words in answers:
        assert answer.status_code == status
        assert words in answer.json()["detail"]


@pytest.mark.parametrize(("name", "padding"), [("a" * 2000 + ".jpg", 0), ("a." + "b" * 250, 3_000_000)])
def test_a_file_name_that_is_too_long_is_named_as_the_cause(guest, name, padding):
    body = f'--x\r\nContent-Disposition: form-data; name="photo"; filename="{name}"\r\n\r\n{"0" * padding}\r\n--x--\r\n'
    answer = guest.post(PATH, body, "multipart/form-data; boundary=x")
    assert answer.status_code == 400
    assert "long name" in answer.json()["detail"]


def test_our_own_fault_is_json_too(guest, monkeypatch):
    monkeypatch.setattr("webapp.api.compositions.state_of", None)
    guest.raise_request_exception = False
    assert guest.get(PATH).json() == {"detail": OUR_FAULT}


def test_a_browser_gets_one_of_our_pages(guest, stranger):
    answers = [
        (guest.get("/api/dataset.zip", headers=LINK), 400, "Choose at least one picture"),
        (guest.get(f"{PATH}/{uuid4()}/export.jpg", headers=LINK), 404, "nothing of yours"),
        (stranger.get(f"{PATH}/{uuid4()}/export.jpg", headers=LINK), 401, "not logged in"),
        (Client(enforce_csrf_checks=True).post("/accounts/login"), 403, "Reload the page"),
        (guest.get("/accounts/logout"), 405, "takes POST"),
    ]
    for answer, status, words in answers:
        assert answer.status_code == status
        assert words in answer.text
        assert "Back to the start" in answer.text


def test_the_schema_has_our_version_and_the_errors(client):
    schema = client.get("/api/openapi.json").json()
    assert schema["info"]["version"] == version("passerby")
    assert {"400", "401", "409", "422", "429", "503"} < set(schema["paths"][PATH + "/{id}/edits"]["post"]["responses"])
    assert all("401" in route["responses"] for path in schema["paths"].values() for route in path.values())
    assert set(schema["components"]["schemas"]["Problem"]["properties"]) == {"detail", "errors"}
