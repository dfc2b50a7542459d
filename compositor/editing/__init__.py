"""Edits: each is a small model that turns one document into the next."""

from typing import Annotated

from pydantic import Field

from compositor.editing import erasing, objects, people, setting

AnyEdit = Annotated[
    people.Add
    | people.Swap
    | people.Move
    | people.Scale
    | people.Flip
    | people.Lock
    | people.Adjust
    | people.Delete
    | people.Shuffle
    | setting.Horizon
    | setting.Reference
    | setting.Sun
    | setting.Effects
    | setting.Lens
    | setting.Restyle
    | setting.Paint
    | objects.Occlude
    | objects.Brush
    | objects.Base
    | objects.Reveal
    | erasing.Erase
    | erasing.Clean,
    Field(discriminator="op"),
]
