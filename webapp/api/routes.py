"""Joins the routers into one API."""

from importlib.metadata import version
from typing import Any

from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema

from webapp.api import compositions, editing, errors, people, pictures
from webapp.api.access import Token, browser


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        errors.document(schema)
        return schema


api = Api(
    title="Passerby",
    version=version("passerby"),
    auth=[Token(), browser],
    urls_namespace="api",
    docs=Swagger({"validatorUrl": None}),
)
for module in (compositions, editing, people, pictures):
    api.add_router("", module.router)
errors.add_handlers(api)
