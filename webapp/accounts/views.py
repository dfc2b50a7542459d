from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts import limits, takeout
from webapp.accounts.forms import EmailForm, SignUpForm, TokenForm
from webapp.accounts.models import Token, is_last_admin
from webapp.accounts.ownership import owner_for, owner_of
from webapp.responses import download


class LogIn(LoginView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        name = User.normalize_username(request.POST.get("username", "").strip())
        limits.count_log_in(request, name)
        response = super().post(request, *args, **kwargs)
        if response.status_code == 302:
            limits.count_log_in(request, name, -1)
        return response


def sign_up(request: HttpRequest) -> HttpResponse:
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        limits.count_sign_up(request)
        login(request, form.save())
        return redirect("gallery")
    return render(request, "registration/signup.html", {"form": form})


@login_required
def account(request: HttpRequest) -> HttpResponse:
    """A new token is shown in this one response, and kept nowhere."""
    assert request.user.is_authenticated
    owner = owner_for(request.user)
    form = TokenForm(request.POST or None, instance=Token(owner=owner))
    secret = Token.issue(owner, form.cleaned_data["name"]) if form.is_valid() else None
    context = {
        "form": TokenForm() if secret else form,
        "secret": secret,
        "tokens": owner.token_set.order_by("-id"),
        "sends_mail": bool(settings.SMTP_URL),
    }
    return render(request, "registration/account.html", context)


@login_required
def change_email(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None, instance=request.user)
    if form.is_valid():
        form.save()
        messages.success(request, "Your email address was saved.")
        return redirect("account")
    return render(request, "registration/form.html", {"form": form, "title": "Your email address", "button": "Save"})


@require_POST
def revoke(request: HttpRequest, id: int) -> HttpResponse:
    get_object_or_404(Token, owner=owner_of(request), id=id).delete()
    messages.success(request, "The token was revoked.")
    return redirect("account")


def export_data(request: HttpRequest) -> FileResponse:
    if not (owner := owner_of(request)):
        raise Http404
    return download("passerby-data.zip", lambda file: takeout.write(owner, file))


def your_data(request: HttpRequest) -> HttpResponse:
    owner = owner_of(request)
    if owner and request.POST.get("confirm", "").strip().lower() == "delete":
        takeout.delete(owner)
        logout(request)
        messages.success(request, "All your data was deleted.")
        return redirect("home")
    context = {
        "owner": owner,
        "used": limits.storage_of(owner) if owner else 0,
        "quota": limits.quota(),
        "is_last_admin": request.user.is_authenticated and is_last_admin(request.user),
    }
    return render(request, "registration/data.html", context)
