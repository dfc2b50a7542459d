"""What a user may ask for. The page and the API share these checks."""

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest

from compositor.core import photo
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief
from compositor.core.licences import Use
from compositor.methods import METHODS
from webapp.accounts.limits import admit
from webapp.accounts.models import Owner
from webapp.compositions.models import Background, Composition
from webapp.compositions.submitting import submit
from webapp.fields import YesNoField
from webapp.jobs.models import Job


class BriefForm(forms.Form):
    people = forms.IntegerField(min_value=1, max_value=MAX_PEOPLE, initial=3)
    use = forms.ChoiceField(choices=[(use.value, use.label) for use in Use], initial=Use.PERSONAL.value, required=False)
    method = forms.ChoiceField(choices=[(name, method.label) for name, method in METHODS.items()], required=False)
    silhouettes = YesNoField(label="White silhouettes")
    mine = YesNoField(label="Cast only my people")
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)

    def brief(self) -> Brief:
        return Brief(**{name: value for name in Brief.model_fields if (value := self.cleaned_data.get(name))})


class PhotoForm(forms.Form):
    photo = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a photo."})

    def clean_photo(self) -> UploadedFile:
        upload = self.cleaned_data["photo"]
        try:
            photo.check(upload)
        except photo.PhotoError as error:
            raise forms.ValidationError(str(error)) from error
        return upload

    def add_to(self, composition: Composition) -> Background:
        background = Background(composition=composition)
        background.upload.save("upload", self.cleaned_data["photo"])
        composition.grow(self.cleaned_data["photo"].size)
        return background


class UploadForm(PhotoForm, BriefForm):
    def admit(self, request: HttpRequest, owner: Owner | None) -> str:
        return admit(request, owner, size=self.cleaned_data["photo"].size)

    @transaction.atomic
    def save(self, owner: Owner, client: str) -> Composition:
        composition = owner.compositions.create(name=self.cleaned_data["photo"].name)
        submit(self.add_to(composition), None, Job.Kind.COMPOSE, self.brief().model_dump(mode="json"), client)
        return composition
