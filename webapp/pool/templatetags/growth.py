"""Lets the admin's first page offer to grow the pool."""

from typing import Any

from django import template

from webapp.pool import growing

register = template.Library()


@register.simple_tag
def growth_offer() -> dict[str, Any]:
    return {"plan": growing.Plan.to(growing.suggested_size()), "earlier": growing.unfinished()}
