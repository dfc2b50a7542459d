"""What a user's renderer knows, from the form to the job that takes it in.

A ground mask or depth pass is stored as it came, since only a worker may decode it. That job then deletes it.
"""

from collections.abc import Callable
from typing import Any

from django import forms
from django.core.files.storage import default_storage

from compositor.core.depth_files import decode_depth
from compositor.core.geometry import Array, Size
from compositor.core.known import CAMERA_HEIGHTS, FOCALS, Known
from compositor.core.masks import ground_mask
from compositor.core.photo import PhotoError, decode
from compositor.editing.checks import checked
from compositor.editing.knowing import parsed_sun
from webapp.compositions.models import Composition, Patch

_NUMBERS = ("horizon", "camera_height", "focal")
_FILES = {"ground": "The ground mask", "depth": "The depth pass"}

Changes = dict[str, Any]
"""JSON for some fields of `Known`, with None to forget one, and the stored name of an upload for each file."""


def _within(least: float, most: float) -> forms.NumberInput:
    """Has the browser check a number, since a form that the server refuses loses its files."""
    return forms.NumberInput({"min": least, "max": most})


class KnownForm(forms.Form):
    horizon = forms.FloatField(required=False, label="Horizon, as a row")
    camera_height = forms.FloatField(required=False, label="Camera height, in metres", widget=_within(*CAMERA_HEIGHTS))
    focal = forms.FloatField(required=False, label="Lens, in mm", widget=_within(*FOCALS))
    sun = forms.CharField(required=False, label="Sun: direction, length")
    ground = forms.FileField(required=False, label="Ground mask")
    depth = forms.FileField(required=False, label="Depth pass, in metres")

    def clean_sun(self) -> dict[str, float] | None:
        try:
            return parsed_sun(self.cleaned_data["sun"]).model_dump() if self.cleaned_data["sun"] else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any] | None:
        for name in _NUMBERS:
            try:
                checked(Known, **{name: self.cleaned_data.get(name)})
            except ValueError as error:
                self.add_error(name, str(error).removeprefix(f"{name}: "))
        return super().clean()

    @property
    def known_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in KnownForm.base_fields]

    @property
    def is_telling(self) -> bool:
        return any(field.value() for field in self.known_fields)

    @property
    def pass_bytes(self) -> int:
        return sum(upload.size for name in _FILES if (upload := self.cleaned_data[name]))

    def stored_changes(self, composition: Composition) -> Changes:
        """What was given, after storing its files with the composition."""
        changes = {name: value for name in (*_NUMBERS, "sun") if (value := self.cleaned_data[name]) is not None}
        for name in _FILES:
            if upload := self.cleaned_data[name]:
                stored = Patch(composition=composition)
                stored.file.save(name, upload)
                composition.grow(upload.size)
                changes[name] = stored.file.name
        return changes


def changed(known: Known, changes: Changes, size: Size, keep: Callable[[Array], str]) -> Known:
    """`known` with the changes made, for a photo of this size. `keep` stores a picture. Raises `PhotoError`."""
    fields = dict(changes)
    for name, title in _FILES.items():
        if changes.get(name):
            with default_storage.open(changes[name]) as file:
                try:
                    if name == "ground":
                        fields[name] = ground_mask(decode(file), size)
                    else:
                        fields[name] = keep(decode_depth(file, size))
                except PhotoError as error:
                    raise PhotoError(f"{title} cannot be used. {error}") from error
    return known.but(**fields)


def delete_uploads(changes: Changes, composition: Composition) -> None:
    """Also gives their bytes back to the owner's quota."""
    if names := [changes[name] for name in _FILES if changes.get(name)]:
        for upload in composition.patches.filter(file__in=names):
            composition.grow(-upload.file.size)
            upload.delete()
