"""Changing and recovering a password, with Django's own views."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse, reverse_lazy
from django.utils.http import urlsafe_base64_encode

from webapp.accounts import limits

_FORM = "registration/form.html"


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = _FORM
    title = "Change your password"
    extra_context = {"button": "Change password"}
    success_url = reverse_lazy("account")
    success_message = "Your password was changed."


class ForgotPassword(SuccessMessageMixin, views.PasswordResetView):
    """Mails a link to `SetPassword`. A site without mail says to ask the admin for one."""

    template_name = _FORM
    title = "Forgot your password?"
    extra_context = {"button": "Send me a link", "note": "If your account has no address, ask the site's admin."}
    success_url = reverse_lazy("login")
    success_message = "If an account has that address, a link for setting a new password was sent to it."

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not settings.SMTP_URL:
            return render(request, "registration/no_mail.html")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        limits.count_reset_mail(self.request)
        return super().form_valid(form)


class SetPassword(SuccessMessageMixin, views.PasswordResetConfirmView):
    template_name = "registration/set_password.html"
    title = "Set a new password"
    extra_context = {"button": "Set password"}
    success_url = reverse_lazy("login")
    success_message = "Your password was set. Log in with it."


def reset_link(request: HttpRequest, user: User) -> str:
    """The address of `SetPassword` for this user. It works once, within three days."""
    id = urlsafe_base64_encode(str(user.pk).encode())
    path = reverse("password_reset_confirm", args=[id, default_token_generator.make_token(user)])
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
