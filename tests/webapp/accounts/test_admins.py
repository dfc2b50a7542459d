from django.contrib.auth.models import Permission, User


def test_the_last_admin_cannot_delete_their_account(admin_client, admin_user):
    assert "only admin" in admin_client.get("/account/data").text
    assert admin_client.post("/account/data", {"confirm": "delete"}).status_code == 409
    User.objects.create_superuser("second")
    assert admin_client.post("/account/data", {"confirm": "delete"}).status_code == 302
    assert User.objects.get().username == "second"


def test_the_admin_pages_leave_an_admin(admin_client, admin_user):
    second = User.objects.create_superuser("second")
    both = {"action": "delete_selected", "_selected_action": [admin_user.pk, second.pk], "post": "yes"}
    assert admin_client.post("/admin/auth/user/", both).status_code == 403
    unticked = {"username": "renamed", "date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
    admin_client.post(f"/admin/auth/user/{admin_user.pk}/change/", unticked)
    assert User.objects.get(username="renamed", is_active=True, is_staff=True).is_superuser
    assert admin_client.post(f"/admin/auth/user/{second.pk}/delete/", {"post": "yes"}).status_code == 302


def test_only_staff_who_can_use_the_admin_see_its_link(client, admin_client):
    curator = User.objects.create_user("curator", is_staff=True)
    client.force_login(curator)
    assert "/admin/" not in client.get("/gallery").text
    curator.user_permissions.add(Permission.objects.get(codename="view_job"))
    assert "/admin/" in client.get("/gallery").text
    assert "/admin/" in admin_client.get("/gallery").text
