"""Draws one labelled picture from a background."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from compositor.core.document import Credit, Document
from compositor.core.frozen import Frozen
from compositor.core.photo import Photo
from compositor.dataset.background import Background
from compositor.dataset.labels import Annotation
from compositor.dataset.placing import Placing
from compositor.export import coco
from compositor.render.picture import Renderer
from compositor.who.pool import Pool


class Record(Frozen):
    """All that is known of a picture, besides its pixels."""

    image: dict[str, Any]
    """Its entry in COCO's `images`, without `id` and `file_name`."""
    annotations: list[Annotation]
    """Without `id` and `image_id`. Those of added people have `segment`."""
    asked: int
    """How many people it was to get."""
    credits: dict[str, Credit]
    """By segment."""
    terms: str


@dataclass(frozen=True)
class Variant:
    picture: Photo
    document: Document
    record: Record


def variant(background: Background, pool: Pool, keys: Sequence[str], photo_sha256: str, number: int) -> Variant:
    """A photo's variant of this number, cast from the people with these keys. The same arguments give the same one."""
    recipe = background.recipe
    random = np.random.default_rng([recipe.seed, int(photo_sha256, 16), number])
    asked = int(random.integers(int(recipe.people.low), int(recipe.people.high), endpoint=True))
    placing = Placing(background, pool, random)
    placing.fill(asked, keys)
    shares = {person.id: body.shares for person, body in zip(placing.people, placing.bodies, strict=True)}
    return labelled(background, background.document.but(people=placing.people), pool, asked, shares)


def labelled(
    background: Background, document: Document, pool: Pool, asked: int, shares: Mapping[int, dict[str, float]]
) -> Variant:
    """Draw a document on the background, and label everything in it. `shares` are `Body.shares`, by person."""
    renderer = Renderer(pool.cutout, len(document.people))
    picture = replace(renderer.render(document, background.photo), metadata=background.photo.metadata)

    added = np.zeros(document.size[::-1], bool)
    annotations = []
    for person, window, visible, annotation in coco.annotated(document, renderer.figures(document, None)):
        window.crop(added)[visible] = True
        box = document.box_of(person)
        more = {
            "category_id": background.given.person,
            "full_bbox": [round(value, 1) for value in (box.x0, box.y0, box.width, box.height)],
            "tags": person.shown_tags,
        }
        annotations.append(annotation | more | shares.get(person.id, {}))
    annotations += filter(None, (label.behind(added) for label in background.labels))

    image = coco.image_of(document)
    if background.given.image:
        image["source_image"] = background.given.image
    credits = {person.segment: person.credit for person in document.people}
    record = Record(image=image, annotations=annotations, asked=asked, credits=credits, terms=document.terms)
    return Variant(picture, document, record)
