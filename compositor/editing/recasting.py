"""Edits that say who is cast, and that place and cast everybody again."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from compositor.compose import compose
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief, Document, Quality
from compositor.core.spots import Sampling
from compositor.editing.context import Edit, EditContext
from compositor.editing.lookalikes import without_erased
from compositor.who.wanted import checked_cast, checked_cast_list


class Casting(Edit):
    """Settings of a `Brief`. Those that are None stay as they are."""

    cast: Annotated[dict[str, str | tuple[str, ...]], AfterValidator(checked_cast)] | None = Field(
        None, description="The allowed value or values of each tag. It replaces the last one, and {} allows anyone."
    )
    cast_list: Annotated[tuple[str, ...], AfterValidator(checked_cast_list)] | None = Field(
        None, description="Segments to cast first, such as another view's `cast_list`."
    )
    mine: bool | None = None
    quality: Quality | None = None

    def over(self, brief: Brief) -> Brief:
        settings: dict[str, Any] = self.model_dump(include=set(Casting.model_fields), exclude_none=True)
        return brief.but(**settings)


class Cast(Casting):
    """Say who is cast from here on. Those in the picture stay until the next shuffle."""

    op: Literal["cast"]

    def apply(self, document: Document, context: EditContext) -> Document:
        return document.but(brief=self.over(document.brief))


class Shuffle(Casting):
    """Place and cast again. `people` counts the locked ones, and by default stays as it is."""

    op: Literal["shuffle"]
    people: int | None = Field(None, ge=1, le=MAX_PEOPLE)
    seed: int | None = Field(None, ge=0, le=MAX_SEED)

    def apply(self, document: Document, context: EditContext) -> Document:
        seed = (document.brief.seed + 1) % MAX_SEED if self.seed is None else self.seed
        people = self.people or len(document.people) or document.brief.people
        return shuffled(document, context, self.over(document.brief).but(people=people, seed=seed))


def shuffled(document: Document, context: EditContext, brief: Brief) -> Document:
    """The document with its locked people, and for the rest others than it shows, as far as the pool has them."""
    shown = [person.segment for person in document.people if not person.locked]
    return composed_again(document, context, brief.but(avoid=shown)).but(brief=brief)


def composed_again(
    document: Document, context: EditContext, brief: Brief, sampling: Sampling | None = None
) -> Document:
    """`compose` over a document. The new people get its retouch, and none is someone who was erased from the photo."""
    result = without_erased(
        document, context, lambda fewer: compose(fewer.scene, brief, fewer.pool, document, sampling)
    )
    return result.but(
        people=[person if person.locked else person.but(retouch=document.retouch) for person in result.people]
    )
