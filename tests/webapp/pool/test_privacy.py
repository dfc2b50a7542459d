import io
from zipfile import ZipFile

import pytest
from django.test import Client
from PIL import Image

from tests.drawings import dressed
from webapp.compositions.models import Composition
from webapp.pool.models import Segment


@pytest.fixture
def mine(send):
    return send({"a.png": dressed(1)}, licence="Own or licensed").segments.get()


def cast(upload, work, by, **fields):
    page = upload(by=by, **fields)["Location"]
    work()
    return by.get(page.replace("/c/", "/api/compositions/")).json()


def test_an_owner_casts_from_their_people_alone(mine, upload, work, client):
    state = cast(upload, work, client, mine=True, use="commercial")
    assert ([person["segment"] for person in state["people"]], state["licence"]) == ([mine.key], None)
    assert "My people has nobody else" in state["notes"][0]
    assert "Own or licensed" in client.get(f"/c/{state['id']}").text


@pytest.mark.parametrize("who", ["guest", "staff"])
def test_nobody_else_is_offered_them_or_can_ask_for_them(mine, upload, work, admin_client, who):
    other = admin_client if who == "staff" else Client()
    assert cast(upload, work, other, mine=True)["people"] == []
    state = cast(upload, work, other)
    url = f"/api/compositions/{state['id']}"
    assert mine.key not in other.get(f"{url}/people/1/candidates?limit=100").text
    swap = {"revision": state["revision"], "edits": [{"op": "swap", "person": 1, "segment": mine.key}]}
    assert other.post(f"{url}/edits", swap, "application/json").status_code == 422


def test_staff_pages_and_archives_leave_them_out(mine, admin_client):
    for query in ("", "?similar=figure-0", "?q=p-", f"?batch={mine.batch_id}"):
        assert mine.key not in admin_client.get(f"/pool{query}").text
    assert (
        admin_client.get(f"/pool?similar={mine.key}").context["segments"][0]
        == admin_client.get("/pool").context["segments"][0]
    )
    assert len(ZipFile(io.BytesIO(admin_client.get("/pool/archive.zip").getvalue())).namelist()) == 30


def test_duplicates_are_judged_for_each_owner(mine, send, admin_client):
    assert send({"a.png": dressed(1)}, by=Client()).segments.count() == 1
    assert send({"a.png": dressed(1)}, by=admin_client, common=True).segments.get().status == "pending"


def test_only_staff_reach_the_common_pool(mine, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("visitor"))
    assert {client.get(path).status_code for path in ("/pool", "/pool/add", "/segments/figure-0", "/studies/")} == {404}
    body = {"keys": ["figure-0"], "status": "rejected"}
    assert client.post("/api/segments/changes", body, "application/json").status_code == 404


def test_a_guests_people_move_to_their_account(mine, client):
    client.post("/accounts/signup", {"username": "visitor", **dict.fromkeys(["password1", "password2"], "a long walk")})
    assert Segment.objects.get(key=mine.key).owner.user.username == "visitor"


def test_an_owner_takes_away_and_then_deletes_all_their_data(mine, upload, work, client, settings, committing, lawn):
    before = {file for file in settings.MEDIA_ROOT.rglob("*.*") if mine.key not in str(file)}
    client.get(cast(upload, work, client)["image"])
    files = ZipFile(io.BytesIO(client.get("/account/data.zip").getvalue()))
    assert lawn.read_bytes() in map(files.read, files.namelist())
    assert {f"people/{mine.key}.person", "account.json"} < set(files.namelist())
    assert Image.open(files.open(f"people/{mine.key}.png")).size == (mine.width, mine.height)
    with committing():
        client.post("/account/data", {"confirm": "delete"})
    assert (Composition.objects.count(), Segment.objects.exclude(owner=None).count()) == (0, 0)
    assert set(settings.MEDIA_ROOT.rglob("*.*")) <= before
