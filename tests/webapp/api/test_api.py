import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from compositor.methods import METHODS
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for

PATH = "/api/compositions"


def program(name):
    token = Token.issue(owner_for(User.objects.create_user(name)), name)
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
    assert answer["licence"] is None
    assert caller.get(answer["image"])["Content-Type"] == "image/jpeg"


def test_only_the_owners_token_is_served(upload, work, stranger):
    caller, other = program("caller"), program("other")
    url = f"{PATH}/{upload(path=PATH, by=caller).json()['id']}"
    work()
    User.objects.filter(username="caller").update(is_active=False)
    for path in (url, f"{url}/export.jpg"):
        assert [visitor.get(path).status_code for visitor in (other, stranger, caller)] == [404, 401, 401]


def test_errors_are_named_by_field(upload):
    response = upload(b"text", path=PATH, by=program("caller"), people="many")
    assert response.status_code == 400
    assert set(response.json()["errors"]) == {"photo", "people"}


def test_the_list_is_paged_newest_first(upload):
    caller = program("caller")
    ids = [upload(path=PATH, by=caller).json()["id"] for _ in range(3)]
    page = caller.get(PATH, {"limit": 2, "offset": 1}).json()
    assert (page["count"], [item["id"] for item in page["items"]]) == (3, ids[1::-1])
    assert caller.delete(f"{PATH}/{ids[0]}").status_code == 204
    assert caller.get(PATH).json()["count"] == 2


def test_tokens_are_made_and_revoked_on_the_account_page(client):
    client.force_login(User.objects.create_user("caller"))
    secret = re.search(r"pb_[\w-]+", client.post("/account", {"name": "<b>script</b>"}).text)[0]
    caller, page = Client(headers={"Authorization": f"Bearer {secret}"}), client.get("/account").text
    assert secret not in page + str(list(Token.objects.values()))
    assert "&lt;b&gt;script" in page
    assert caller.get(PATH).status_code == 200
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke")
    assert caller.get(PATH).status_code == 401


def test_reloading_the_account_page_makes_no_second_token(client):
    client.force_login(User.objects.create_user("caller"))
    client.post("/account", {"name": "script"})
    assert "You have a token of this name" in client.post("/account", {"name": "script"}).text
    assert Token.objects.count() == 1


def test_the_state_has_all_of_the_documents_summary(finished, client):
    state = client.get(f"{PATH}/{finished.id}").json()
    summary = finished.current.document.summary()
    assert {name: state[name] for name in summary} == summary
