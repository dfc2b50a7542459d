"""Form fields that several apps share."""

from typing import Any

import pydantic
from django import forms

_BOOLEAN = pydantic.TypeAdapter(bool)


class YesNoInput(forms.CheckboxInput):
    """A checkbox that reads text as the API's query parameters do. Django's own takes "0" and "no" for true."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        """True or False; or the text itself if it is neither, for the field to refuse."""
        value = data.get(name) or False
        try:
            return _BOOLEAN.validate_python(value)
        except pydantic.ValidationError:
            return value

    def format_value(self, value: Any) -> None:
        """No `value` attribute, so that a ticked box always sends "on"."""


class YesNoField(forms.BooleanField):
    """Takes true/false, yes/no, on/off or 1/0, in any case. Left out, it is false."""

    widget = YesNoInput

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def to_python(self, value: Any) -> bool:
        if value is not None and not isinstance(value, bool):
            raise forms.ValidationError("Give true or false.", code="invalid")
        return bool(value)
