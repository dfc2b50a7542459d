import pytest
from django.contrib.auth.models import User

from webapp.accounts.ownership import GUEST_COOKIE

PASSWORD = "a long walk home"


def test_strangers_get_404_everywhere(finished, client, stranger, upload, admin_client):
    base, number = finished.get_absolute_url(), finished.current_id
    pages = ["", "/progress", "/before", f"/{number}/preview", f"/{number}/download.jpg"]
    actions = ["/shuffle", "/top8", "/delete", f"/{number}/pick", f"/{number}/download.png"]
    assert {client.get(base + page).status_code for page in pages} == {200}

    def answers(visitor):
        assert base not in visitor.get("/gallery").text
        return {visitor.get(base + page).status_code for page in pages} | {
            visitor.post(base + action).status_code for action in actions
        }

    assert answers(stranger) == answers(admin_client) == {404}
    own = upload(by=stranger)["Location"]
    assert answers(stranger) == {404}
    assert stranger.get(f"{own}/{number}/preview").status_code == 404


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
