"""Validates a credit that a user gives, since it is shown as a link and written into pictures' metadata."""

from typing import Annotated

from pydantic import Field

from compositor.core.document import Credit
from compositor.core.licences import Licence

Link = Annotated[str, Field(max_length=200, pattern=r"^(https?://[^\s\p{C}]+)?$")]
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\p{Cc}\x{FFFE}\x{FFFF}]*$")]


class CheckedCredit(Credit):
    source: Link = ""
    licence: Licence = Licence.UNKNOWN
    author: Name = ""
