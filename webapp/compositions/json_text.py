"""A field for long JSON. As `jsonb`, a crowd's document took Postgres and Python 50 ms to store and read back."""

from typing import Any

from django.db import models
from pydantic_core import from_json, to_json


class JSONTextField(models.Field):
    """Stored as text, which `contains` searches."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return value and from_json(value)

    def get_prep_value(self, value: Any) -> str:
        return to_json(value).decode()
