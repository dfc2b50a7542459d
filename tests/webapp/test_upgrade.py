"""What 0.1.0 stored opens whole, and migrations keep their rows."""

import json
from pathlib import Path

import numpy as np
from django.contrib.auth.models import Permission, User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from compositor.core.document import Document
from compositor.core.geometry import resize
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from tests import drawings
from webapp.compositions.models import Composition
from webapp.jobs.models import Job, Worker
from webapp.pool.models import Item, Segment
from webapp.pool.starter import load_starter_pool

RELEASED = json.loads(Path(__file__).with_name("format_1.json").read_bytes())


def migrate(targets):
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    return MigrationExecutor(connection).migrate(targets).apps


def test_a_document_of_format_1_keeps_its_people_their_colours_and_its_sun():
    document = Document.model_validate(RELEASED["document"])
    photo = Photo(np.full((200, 300, 3), 150, np.uint8))
    picture = Renderer(lambda _: drawings.figure(badge=True)).render(document, photo).pixels
    difference = np.abs(resize(picture, (15, 10)).astype(int) - RELEASED["picture"])
    # Shadows, which lie in the lowest rows, are drawn anew.
    assert difference[:6].max() <= 1
    assert difference[6:].mean() < 6
    assert (document.format, document.light.direction, document.light.strength) == (2, 20, 0.6)
    assert RELEASED["attribution"].partition("People")[2] in document.attribution


def test_the_first_database_migrates():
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


def test_jobs_keep_their_rows_links_and_permissions_in_their_own_app():
    old = migrate([("jobs", None)])
    owner = old.get_model("accounts", "Owner").objects.create()
    picture = old.get_model("compositions", "Composition").objects.create(owner=owner)
    background = picture.backgrounds.create()
    first = picture.jobs.create(background=background, kind="compose", arguments={}, status="done")
    revision = picture.revisions.create(background=background, content={}, made_by=first)
    edit = picture.jobs.create(background=background, base=revision, kind="edit", arguments={"edits": []}, turn=7)
    jobs = old.get_model("compositions", "Job").objects
    chore = jobs.create(kind="import", arguments={}, chore=True)
    old.get_model("pool", "Import").objects.create(credit={}).items.create(job=chore)
    old.get_model("compositions", "Worker").objects.create(queue="light", host="here", seen=timezone.now())
    user = User.objects.create_user("operator")
    user.user_permissions.add(Permission.objects.get(codename="view_job", content_type__app_label="compositions"))
    before = list(jobs.order_by("id").values(*(field.name for field in Job._meta.fields)))

    migrate(MigrationExecutor(connection).loader.graph.leaf_nodes())
    assert list(Job.objects.order_by("id").values()) == before
    picture = Composition.objects.get()
    links = picture.jobs.order_by("id").values_list("id", "background", "base")
    assert list(links) == [(first.pk, background.pk, None), (edit.pk, background.pk, revision.pk)]
    assert picture.revisions.get().made_by_id == first.pk
    assert Item.objects.get().job.kind == "import"
    assert Worker.objects.get().host == "here"
    assert user.has_perm("jobs.view_job")
    connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    picture.remove()
    assert Job.objects.get().pk == chore.pk
