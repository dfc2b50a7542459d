from functools import cached_property
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from pydantic import ValidationError

from compositor.core.credits import CheckedCredit
from compositor.core.licences import Licence
from compositor.people.appearance import APPEARANCE
from compositor.people.quality import FLAGS
from compositor.people.tags import CHOICES
from webapp.accounts.limits import admit
from webapp.accounts.models import Owner
from webapp.pool import growing, intake
from webapp.pool.database import looking_like
from webapp.pool.models import LICENCES, Embedding, Import, Segment

_ORDERS = {"best": "-quality", "worst": "quality", "newest": "-id", "most swapped out": "-swapped_out"}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = ManyFiles

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        if not data and self.required:
            raise forms.ValidationError("Choose some files.")
        return list(data or [])


class FilesForm(forms.Form):
    def arrivals_in(self, field: str) -> list[intake.Arrival]:
        return [arrival for file in self.cleaned_data[field] for arrival in intake.arrivals(file.name, file)]


class ImportForm(FilesForm):
    files = FilesField()  # type: ignore[assignment]
    licence = forms.ChoiceField(
        choices=[pair for pair in LICENCES if pair[0] != Licence.NO_DERIVS], initial=Licence.UNKNOWN, required=False
    )
    author = forms.CharField(max_length=200, required=False)
    source = forms.URLField(max_length=200, required=False, assume_scheme="https", label="Link to the source")

    def clean(self) -> None:
        given = {name: value for name in CheckedCredit.model_fields if (value := self.cleaned_data.get(name))}
        try:
            self.credit = CheckedCredit(**given)
        except ValidationError as error:
            self.add_error(str(error.errors()[0]["loc"][0]), "Give one line of text, and for a link http or https.")

    @cached_property
    def arrived(self) -> list[intake.Arrival]:
        return self.arrivals_in("files")

    def admit(self, request: HttpRequest, sender: Owner | None) -> None:
        admit(request, sender, len(self.arrived), sum(arrival.size for arrival in self.arrived))

    def save(self, sender: Owner, common: bool) -> Import:
        first, *others = self.cleaned_data["files"]
        title = f"{first.name} and {len(others)} more" if others else first.name
        return intake.start(title, self.arrived, self.credit, None if common else sender, str(sender))


class GrowForm(forms.Form):
    to = forms.IntegerField(min_value=1, max_value=growing.MAX_SIZE, label="People in all")


def _choice(label: str, values: Any) -> forms.ChoiceField:
    choices = [("", label), *((value, value) for value in values)]
    return forms.ChoiceField(choices=choices, required=False, widget=forms.Select({"aria-label": label}))


class ReviewFilter(forms.Form):
    q = forms.CharField(
        required=False, widget=forms.TextInput({"aria-label": "Search", "placeholder": "Key or author"})
    )
    status = _choice("Status", Segment.Status.values)
    flag = _choice("Flag", ["none", *FLAGS])
    licence = _choice("Licence", [licence.value for licence in Licence])
    order = _choice("Order", _ORDERS)
    similar = forms.CharField(required=False, widget=forms.HiddenInput)
    batch = forms.UUIDField(required=False, widget=forms.HiddenInput)
    start = forms.IntegerField(required=False, min_value=0, max_value=10**9, widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields |= {name: _choice(name.capitalize(), values) for name, values in CHOICES.items()}

    @property
    def chosen(self) -> list[str]:
        """The values of the visible fields that are set."""
        return [field.value() for field in self.visible_fields() if field.value()]

    def apply(self, scope: QuerySet[Segment]) -> QuerySet[Segment]:
        """The segments that pass the filters, in the order asked for. Values that are not valid are ignored."""
        self.is_valid()
        asked = {name: value for name, value in self.cleaned_data.items() if value}
        found = scope.filter(**{name: asked[name] for name in ("status", "licence", "batch") if name in asked})
        if tags := {name: asked[name] for name in CHOICES if name in asked}:
            found = found.filter(tags__contains=tags)
        if flag := asked.get("flag"):
            found = found.filter(Q(flags=[]) if flag == "none" else Q(flags__contains=[flag]))
        if text := asked.get("q"):
            found = found.filter(Q(key__icontains=text) | Q(author__icontains=text))
        model = scope.filter(key=asked.get("similar", ""))
        if look := Embedding.objects.filter(segment__in=model, descriptor=APPEARANCE).first():
            return looking_like(found, look.vector)
        return found.order_by(_ORDERS[asked.get("order", "best")], "-id")
