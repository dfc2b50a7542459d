"""What a user may ask for. The page and the API share these checks."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest, QueryDict

from compositor.core import photo
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief, Cast
from compositor.core.licences import Use
from compositor.methods import METHODS
from compositor.who.wanted import FILTERS, checked_cast_list, parsed_cast
from webapp.accounts.limits import admit
from webapp.accounts.models import Owner
from webapp.compositions.known import KnownForm
from webapp.compositions.models import Background, Composition
from webapp.compositions.submitting import submit
from webapp.fields import YesNoField
from webapp.jobs.models import Job


class CastField(forms.Field):
    """KEY=VALUE, any number of times."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> Cast:
        try:
            return parsed_cast(filter(None, value or []))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class BriefForm(forms.Form):
    people = forms.IntegerField(min_value=1, max_value=MAX_PEOPLE, initial=3)
    use = forms.ChoiceField(choices=[(use.value, use.label) for use in Use], initial=Use.PERSONAL.value, required=False)
    method = forms.ChoiceField(choices=[(name, method.label) for name, method in METHODS.items()], required=False)
    quality = forms.ChoiceField(
        choices=[("fast", "Fast"), ("best", "Best: tries several people")],
        required=False,
        widget=forms.Select({"id": "quality"}),
    )
    silhouettes = YesNoField(label="White silhouettes")
    mine = YesNoField(label="Cast only my people")
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    cast = CastField(required=False)
    cast_list = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2, "placeholder": "Paste another view's, to keep its people"})
    )

    @classmethod
    def showing(cls, brief: Brief) -> "BriefForm":
        cast = [f"{tag}={value}" for tag, values in brief.cast.items() for value in values]
        return cls(initial=brief.model_dump(mode="json") | {"cast": cast, "cast_list": " ".join(brief.cast_list)})

    def clean_cast_list(self) -> tuple[str, ...]:
        """Keys are set apart by spaces, commas or lines. The field may also be given once for each."""
        given = self.data.getlist("cast_list") if isinstance(self.data, QueryDict) else [self.cleaned_data["cast_list"]]
        try:
            return checked_cast_list(" ".join(given).replace(",", " ").split())
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any] | None:
        for tag in FILTERS:
            if tag in self.data:
                self.add_error("cast", f"Give a tag in the field cast, as in cast={tag}={FILTERS[tag][0]}.")
        return super().clean()

    def brief(self) -> Brief:
        return Brief(**{name: value for name in Brief.model_fields if (value := self.cleaned_data.get(name))})

    @property
    def cast_choices(self) -> list[tuple[str, list[tuple[str, bool]]]]:
        """For the page: each tag's values, and whether they are ticked."""
        terms = self["cast"].value() or []
        return [(tag, [(value, f"{tag}={value}" in terms) for value in values]) for tag, values in FILTERS.items()]

    @property
    def is_casting(self) -> bool:
        return bool(self["cast"].value() or self["cast_list"].value() or self["quality"].value() == "best")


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


class UploadForm(KnownForm, PhotoForm, BriefForm):
    def admit(self, request: HttpRequest, owner: Owner | None) -> str:
        return admit(request, owner, size=self.cleaned_data["photo"].size + self.pass_bytes)

    @transaction.atomic
    def save(self, owner: Owner, client: str) -> Composition:
        composition = owner.compositions.create(name=self.cleaned_data["photo"].name)
        arguments = self.brief().model_dump(mode="json")
        if changes := self.stored_changes(composition):
            arguments["known"] = changes
        submit(self.add_to(composition), None, Job.Kind.COMPOSE, arguments, client)
        return composition
