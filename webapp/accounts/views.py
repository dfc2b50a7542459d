from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render


def sign_up(request: HttpRequest) -> HttpResponse:
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        login(request, form.save())
        return redirect("gallery")
    return render(request, "registration/signup.html", {"form": form})
