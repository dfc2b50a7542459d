"""Edits: each is a small model that turns one document into the next."""

from typing import Annotated

from pydantic import Field

from compositor.editing import crowds, erasing, finishing, objects, people, recasting, setting, sitting

AnyEdit = Annotated[
    people.Add
    | sitting.Sit
    | crowds.Crowd
    | people.Swap
    | people.Move
    | people.Scale
    | people.Stature
    | people.Flip
    | people.Lock
    | people.Delete
    | recasting.Cast
    | recasting.Shuffle
    | finishing.Adjust
    | finishing.Finish
    | finishing.Clothes
    | finishing.Restyle
    | setting.Horizon
    | setting.Reference
    | setting.Sun
    | setting.Effects
    | setting.Lens
    | setting.Paint
    | objects.Occlude
    | objects.Brush
    | objects.Base
    | objects.Reveal
    | erasing.Erase
    | erasing.Clean,
    Field(discriminator="op"),
]
