from typing import Any

from django import forms

from webapp.pool.forms import FilesField, FilesForm
from webapp.studies import setup
from webapp.studies.models import BEST_OF_8, KINDS, Study

USUAL_KINDS = [kind for kind in KINDS if kind != BEST_OF_8]
PROTOCOL = ["pictures", "people", "opinions", "seconds", "controls", "pass_mark", "patience"]
RECRUITING = ["id_parameter", "completion_code", "completion_url", "consent"]


class PhotosForm(FilesForm):
    backgrounds = FilesField(required=False, help_text="Photos or ZIPs. Give some to spare.")
    real = FilesField(
        label="Real photos", required=False, help_text="With people: for the controls, and that condition."
    )


class RecruitingForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = RECRUITING
        widgets = {"consent": forms.Textarea({"rows": 5})}


class SettingsForm(RecruitingForm):
    """All that both the page and the command line ask for."""

    kinds = forms.MultipleChoiceField(
        label="Conditions",
        choices=list(KINDS.items()),
        initial=USUAL_KINDS,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    class Meta(RecruitingForm.Meta):
        fields = ["title", "silhouettes", *PROTOCOL, *RECRUITING]


class StudyForm(PhotosForm, SettingsForm):
    other = forms.CharField(label="Another system's name", max_length=60, required=False)
    others = FilesField(label="Its pictures", required=False, help_text="Each named after its background.")

    def clean(self) -> dict[str, Any] | None:
        if bool(self.cleaned_data.get("other")) != bool(self.cleaned_data.get("others")):
            self.add_error("other", "Give both the system's name and its pictures, or neither.")
        return super().clean()

    def create(self) -> Study:
        uploaded: dict[str, Any] = {name: self.arrivals_in("others")} if (name := self.cleaned_data["other"]) else {}
        photos = self.arrivals_in("backgrounds"), self.arrivals_in("real")
        return setup.create(self.instance, self.cleaned_data["kinds"], *photos, uploaded)
