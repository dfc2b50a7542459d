from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for, owner_of


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]


def sign_up(request: HttpRequest) -> HttpResponse:
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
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
