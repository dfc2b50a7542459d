from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts import limits, takeout
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for, owner_of
from webapp.responses import download


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]


class LogIn(LoginView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        name = User.normalize_username(request.POST.get("username", "").strip())
        limits.count_log_in(request, name)
        response = super().post(request, *args, **kwargs)
        if response.status_code == 302:
            limits.count_log_in(request, name, -1)
        return response


def sign_up(request: HttpRequest) -> HttpResponse:
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        limits.count_sign_up(request)
        login(request, form.save())
        return redirect("gallery")
    return render(request, "registration/signup.html", {"form": form})


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    """A new token is shown in this one response, and kept nowhere."""
    assert request.user.is_authenticated
    owner, form = owner_for(request.user), TokenForm(request.POST or None)
    secret = Token.issue(owner, form.cleaned_data["name"]) if form.is_valid() else None
    context = {"form": TokenForm() if secret else form, "secret": secret, "tokens": owner.token_set.order_by("-id")}
    return render(request, "registration/account.html", context)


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
    context = {"owner": owner, "used": owner and limits.storage_of(owner), "quota": limits.quota()}
    return render(request, "registration/data.html", context)
