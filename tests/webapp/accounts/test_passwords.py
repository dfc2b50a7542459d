import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

OLD, NEW = "a long walk home", "a short ride back"
TWICE = {"new_password1": NEW, "new_password2": NEW}
LINK = r"http://testserver(/accounts/reset/[\w/-]+)"


@pytest.fixture
def user():
    return User.objects.create_user("visitor", password=OLD)


def logs_in(password):
    return Client().login(username="visitor", password=password)


def follow(link):
    browser = Client()
    form = browser.get(link, follow=True)
    assert "Your password was set" in browser.post(form.redirect_chain[-1][0], TWICE, follow=True).text
    assert "no longer works" in Client().get(link, follow=True).text


def test_a_password_is_changed_with_the_old_one(client, user):
    client.force_login(user)
    assert "/account/password" in client.get("/account").text
    client.post("/account/password", {"old_password": "wrong", **TWICE})
    assert logs_in(OLD)
    assert "was changed" in client.post("/account/password", {"old_password": OLD, **TWICE}, follow=True).text
    assert logs_in(NEW)
    assert not logs_in(OLD)


def test_without_mail_an_admin_makes_the_link(client, admin_client, user):
    assert "/accounts/forgot" in client.get("/accounts/login").text
    assert "Ask its admin" in client.get("/accounts/forgot").text
    assert 'name="email"' not in client.get("/accounts/signup").text
    action = {"action": "make_password_links", "_selected_action": user.pk}
    follow(re.search(LINK, admin_client.post("/admin/auth/user/", action, follow=True).text)[1])
    assert logs_in(NEW)


def test_with_mail_the_link_goes_to_the_accounts_address(client, settings, mailoutbox):
    settings.SMTP_URL = "smtp://mail.example.org"
    fields = {"username": "visitor", "email": "old@example.org", "password1": OLD, "password2": OLD}
    client.post("/accounts/signup", fields)
    client.post("/account/email", {"email": "new@example.org", "password_check": "wrong"})
    assert User.objects.get().email == "old@example.org"
    client.post("/account/email", {"email": "new@example.org", "password_check": OLD})

    Client().post("/accounts/forgot", {"email": "new@example.org"})
    (mail,) = mailoutbox
    assert mail.to == ["new@example.org"]
    follow(re.search(LINK, mail.body)[1])
    assert logs_in(NEW)
    answers = [Client().post("/accounts/forgot", {"email": "old@example.org"}).status_code for _ in range(10)]
    assert answers == [302] * 9 + [429]
