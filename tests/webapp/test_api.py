import pytest
from django.contrib.auth.models import User
from django.test import Client

from compositor.methods import METHODS
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for

PATH = "/api/compositions"


def program(name):
    token = Token.issue(owner_for(User.objects.create_user(name)))
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("method", METHODS)
def test_every_method_goes_from_queued_to_a_picture(upload, work, method):
    caller = program("caller")
    created = upload(path=PATH, by=caller, method=method, use="commercial")
    assert created.status_code == 202
    url = f"{PATH}/{created.json()['id']}"
    assert caller.get(url).json()["status"] == "queued"
    work()
    answer = caller.get(url).json()
    assert (answer["status"], len(answer["people"])) == ("done", 2)
    assert "NC" not in answer["licence"]
    assert caller.get(answer["image"])["Content-Type"] == "image/jpeg"


def test_only_the_owners_token_is_served(upload, work, stranger):
    caller, other = program("caller"), program("other")
    url = f"{PATH}/{upload(path=PATH, by=caller).json()['id']}"
    work()
    User.objects.filter(username="caller").update(is_active=False)
    for path in (url, f"{url}/image"):
        assert [visitor.get(path).status_code for visitor in (other, stranger, caller)] == [404, 401, 401]


def test_errors_are_named_by_field(upload):
    response = upload(b"text", path=PATH, by=program("caller"), people="many")
    assert response.status_code == 400
    assert set(response.json()["errors"]) == {"photo", "people"}
