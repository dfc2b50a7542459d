import re
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.drawings import dressed
from webapp import urls
from webapp.accounts.models import Token
from webapp.accounts.ownership import GUEST_COOKIE, owner_for
from webapp.api.routes import api
from webapp.compositions.models import Composition

PASSWORD = "a long walk home"


def every_route():
    """Each method and path of the site and the API, as the URL table and the schema list them."""
    for pattern in urls.urlpatterns:
        if hasattr(pattern, "name"):
            path = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", str(pattern.pattern))
            yield from (("get", path), ("post", path))
    for path, methods in api.get_openapi_schema()["paths"].items():
        yield from ((method, path) for method in methods)


@pytest.mark.parametrize("who", ["nobody", "guest", "token", "admin"])
def test_no_route_gives_or_changes_anything_of_anothers(
    who, finished, client, change, upload, lawn, admin_client, send
):
    batch = send({"private-file.png": dressed(1)}, author="private-author")
    person = batch.segments.get()
    change({"op": "paint", "zone": "allowed", "points": [[400, 600]], "radius": 50})
    mine, token = Composition.objects.get(), Token.issue(owner_for(User.objects.create_user("other")), "theirs")
    Token.issue(mine.owner, "private-token")
    visitor = {"token": Client(headers={"Authorization": f"Bearer {token}"}), "admin": admin_client}.get(who, Client())
    if who == "guest":
        upload(by=visitor, name="theirs.jpg")
    served = 0

    for method, route in every_route():
        if "logout" in route or "{token}" in route:
            continue
        number = mine.background.pk if "backgrounds" in route else 1 if "people" in route else mine.current_id
        id = mine.owner.token_set.get().pk if "tokens" in route else batch.id if "imports" in route else mine.id
        path = route.format(
            id=id, number=number, person=1, format="png", name="allowed", key=person.key, action="cancel"
        )
        path += "" if route.endswith("/candidates") else f"?id={mine.id}"
        body = {"revision": mine.current_id, "edits": [{"op": "delete", "person": 1}]}
        if "segments" in route:
            body = {"points": [[50, 50]]} if "mask" in route else {"keys": [person.key], "status": "rejected"}
        arguments = [body, "application/json"] if method == "post" and route.startswith("/api") else []
        if route.endswith("/background"):
            arguments = [{"revision": mine.current_id, "photo": SimpleUploadedFile("a.jpg", lawn.read_bytes())}]
        response = getattr(visitor, method)(path, *arguments)
        if "{id}" in route or "{key}" in route or "dataset" in route or "changes" in route:
            assert response.status_code in {401, 404, 405}, (method, route)
            if method == "get" and response.status_code != 405 and "erasures" not in route and "source" not in route:
                assert client.get(path).status_code == 200, route
                served += 1
        else:
            content = response.getvalue().replace(quote(path).encode(), b"").replace(path.encode(), b"")
            assert not re.search(f"{mine.id}|{person.key}|lawn.jpg|private-".encode(), content), route

    assert served >= 18
    assert batch.segments.get().status == "approved"
    assert Composition.objects.get(id=mine.id).current_id == mine.current_id
    assert mine.owner.token_set.exists()


def test_a_revision_or_background_is_not_served_under_another_composition(finished, upload, stranger):
    theirs = upload(by=stranger)["Location"].replace("/c/", "/api/compositions/")
    for path in (
        f"revisions/{finished.current_id}.jpg",
        f"backgrounds/{finished.background.pk}.jpg",
        f"export.jpg?revision={finished.current_id}",
    ):
        assert stranger.get(f"{theirs}/{path}").status_code == 404


def test_another_site_cannot_use_the_cookie(finished, client):
    forger = Client(enforce_csrf_checks=True)
    forger.cookies = client.cookies
    assert forger.get(f"/api/compositions/{finished.id}").status_code == 200
    assert forger.delete(f"/api/compositions/{finished.id}").status_code == 403


@pytest.mark.parametrize("way", ["signup", "login"])
def test_a_guests_work_moves_to_the_account(upload, client, stranger, way):
    page = upload()["Location"]
    stranger.cookies[GUEST_COOKIE] = client.cookies[GUEST_COOKIE].value
    if way == "login":
        User.objects.create_user("visitor", password=PASSWORD)
    fields = dict.fromkeys(["password", "password1", "password2"], PASSWORD)
    assert page in client.post(f"/accounts/{way}", {"username": "visitor", **fields}, follow=True).text
    assert stranger.get(page).status_code == 404
    client.post("/accounts/logout")
    assert client.get(page).status_code == 404
