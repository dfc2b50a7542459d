"""The researcher's forms. The command checks its settings with them too."""

from typing import Any

from django import forms

from webapp.accounts.limits import MAX_BATCH_BYTES
from webapp.fields import YesNoField
from webapp.pool.forms import FilesField, FilesForm, ManyFiles
from webapp.studies.models import BEST_OF_8, KINDS, LONGEST_NAME, UPLOADED, Study
from webapp.studies.setup import Changes

USUAL_KINDS = [kind for kind in KINDS if kind != BEST_OF_8]
PROTOCOL = ["pictures", "people", "opinions", "seconds", "controls", "pass_mark", "patience"]
RECRUITING = ["id_parameter", "completion_code", "completion_url", "consent"]


def _files(label: str, help_text: str) -> FilesField:
    """The page refuses too large a choice before it is sent, and so keeps what was typed."""
    widget = ManyFiles({"data-limit": MAX_BATCH_BYTES})
    return FilesField(label=label, help_text=help_text, required=False, widget=widget)


class PhotosForm(FilesForm):
    backgrounds = _files("Background photos", "Photos or ZIPs. Each obvious fake takes one too, so give some to spare.")
    real = _files("Real photos", "With people: for the controls, and that condition.")
    other = forms.CharField(label="Another system's name", max_length=LONGEST_NAME, required=False)
    others = _files("Its pictures", "Each named after its background.")

    def clean(self) -> dict[str, Any] | None:
        if bool(self.cleaned_data.get("other")) != bool(self.cleaned_data.get("others")):
            self.add_error("other", "Give both the system's name and its pictures, or neither.")
        return super().clean()

    def photos(self) -> dict[str, Any]:
        """The fields of `Changes` that hold photos."""
        name = self.cleaned_data["other"]
        return {
            "backgrounds": self.arrivals_in("backgrounds"),
            "real": self.arrivals_in("real"),
            "uploaded": {name: self.arrivals_in("others")} if name else {},
        }

    def changes(self) -> Changes:
        return Changes(**self.photos())


class RecruitingForm(forms.ModelForm):
    """After launch, only the way back to the panel can change."""

    class Meta:
        model = Study
        fields = RECRUITING
        widgets = {"consent": forms.Textarea({"rows": 5})}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.state != Study.State.DRAFT:
            self.fields["consent"].disabled = True
            self.fields["id_parameter"].disabled = True
            self.fields["completion_code"].required = self.instance.is_prolific


class DesignForm(forms.ModelForm):
    """The conditions and the protocol."""

    silhouettes = YesNoField(required=False)
    kinds = forms.MultipleChoiceField(
        label="Conditions",
        choices=list(KINDS.items()),
        initial=USUAL_KINDS,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    class Meta:
        model = Study
        fields = ["title", "silhouettes", *PROTOCOL]

    def settings(self) -> dict[str, Any]:
        """The fields of `Study` that were given."""
        return {name: self.cleaned_data[name] for name in self.Meta.fields}


class DraftForm(DesignForm):
    """Changes the design of a study that exists."""

    removed = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)

    def __init__(self, data: Any = None, *, instance: Study) -> None:
        super().__init__(data, instance=instance, initial={"kinds": instance.kinds})
        systems = instance.conditions.filter(kind=UPLOADED)
        self.fields["removed"].choices = [(system.name, system.name) for system in systems]  # type: ignore[attr-defined]

    def changes(self) -> Changes:
        return Changes(self.settings(), self.cleaned_data["kinds"], removed=self.cleaned_data["removed"])


class SettingsForm(DesignForm):
    """Every setting."""

    class Meta(RecruitingForm.Meta):
        fields = [*DesignForm.Meta.fields, *RECRUITING]


class StudyForm(PhotosForm, SettingsForm):
    """A new study."""

    def changes(self) -> Changes:
        return Changes(self.settings(), self.cleaned_data["kinds"], **self.photos())
