"""The base of everything that a document holds."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated as a new instance would be."""
        return self.model_validate(self.__dict__ | changes)
