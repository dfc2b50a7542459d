"""What version 0.1.0 stored opens whole."""

import json
from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from compositor.core.document import Document
from compositor.core.geometry import resize
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from tests import drawings
from webapp.compositions.models import Composition, Job
from webapp.pool.models import Segment
from workers.pool.starter import load_starter_pool

RELEASED = json.loads(Path(__file__).with_name("format_1.json").read_bytes())


def test_a_document_of_format_1_gives_the_picture_that_it_gave():
    document, photo = Document.model_validate(RELEASED["document"]), Photo(np.full((200, 300, 3), 150, np.uint8))
    picture = Renderer(lambda _: drawings.figure(badge=True)).render(document, photo).pixels
    assert np.abs(resize(picture, (15, 10)).astype(int) - RELEASED["picture"]).max() <= 1
    assert RELEASED["attribution"].partition("People")[2] in document.attribution


def test_the_first_database_migrates():
    def migrate(targets):
        connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        return MigrationExecutor(connection).migrate(targets).apps

    cutouts = dict(Segment.objects.values_list("key", "cutouts"))
    old = migrate([("studies", None), *((app, "0001_initial") for app in ("pool", "compositions", "accounts"))])
    old.get_model("pool", "Segment").objects.filter(key="figure-4").update(active=False)
    picture = old.get_model("compositions", "Composition").objects.create(
        owner=old.get_model("accounts", "Owner").objects.create()
    )
    background = picture.backgrounds.create(upload=default_storage.save("compositions/old", ContentFile(b"12345")))
    picture.revisions.create(background=background, content=RELEASED["document"], preview="missing.jpg")
    picture.jobs.create(background=background, kind="compose", arguments={"people": 2}, queue="network")

    migrate(MigrationExecutor(connection).loader.graph.leaf_nodes())
    load_starter_pool()
    assert list(Segment.objects.exclude(status="approved").values_list("key", "status")) == [("figure-4", "rejected")]
    assert (
        dict(Segment.objects.filter(photo__isnull=False, fingerprint__isnull=False).values_list("key", "cutouts"))
        == cutouts
    )
    assert (Composition.objects.get().size, len(Composition.objects.get().revisions.get().document.people)) == (5, 2)
    assert Job.objects.unfinished().get().chore is False
