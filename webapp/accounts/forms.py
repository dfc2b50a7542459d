"""The forms of the account pages."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.contrib.auth.models import User

from webapp.accounts.models import Token

_EMAIL_HELP = "Optional. It is used only if you forget your password."


class SignUpForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        field_classes = {"username": UsernameField}
        help_texts = {"email": _EMAIL_HELP}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not settings.SMTP_URL:
            del self.fields["email"]


class EmailForm(forms.ModelForm):
    """Asks for the password, since whoever has the address can set a new one."""

    password_check = forms.CharField(label="Your password", strip=False, widget=forms.PasswordInput)

    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": _EMAIL_HELP}

    def clean_password_check(self) -> None:
        if not self.instance.check_password(self.cleaned_data["password_check"]):
            raise forms.ValidationError("That is not your password.")


class TokenForm(forms.ModelForm):
    """Its `instance` must have an owner. A name is taken once, so that reloading the page makes no second token."""

    class Meta:
        model = Token
        fields = ["name"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if self.instance.owner.token_set.filter(name=name).exists():
            raise forms.ValidationError("You have a token of this name. If you lost it, revoke it and make another.")
        return name
