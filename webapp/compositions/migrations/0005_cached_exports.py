from contextlib import suppress
from typing import Any

import django.utils.timezone
from django.core.files.storage import default_storage
from django.db import migrations, models

import webapp.storage


def measure_without_exports(apps: Any, _: Any) -> None:
    for composition in apps.get_model("compositions", "Composition").objects.iterator():
        rows = [
            *composition.backgrounds.values_list("upload", "small", "analysis"),
            *composition.revisions.values_list("preview"),
            *composition.patches.values_list("file"),
        ]
        composition.size = 0
        for name in {name for row in rows for name in row if name}:
            with suppress(FileNotFoundError):
                composition.size += default_storage.size(name)
        composition.save(update_fields=["size"])


def forget_exports(apps: Any, _: Any) -> None:
    """Those stored so far put the user's own photo under the people's licence. They are made again on request."""
    exports = apps.get_model("compositions", "Export").objects.all()
    for name in exports.values_list("file", flat=True):
        webapp.storage.delete_later(name)
    exports.delete()


class Migration(migrations.Migration):
    dependencies = [("compositions", "0004_picture_jobs")]

    operations = [
        migrations.AddField(
            model_name="export",
            name="created",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="composition",
            name="size",
            field=models.PositiveBigIntegerField(default=0, help_text="Of its files except exports, in bytes."),
        ),
        migrations.AlterField(
            model_name="revision",
            name="preview",
            field=models.FileField(
                blank=True, help_text="If empty, it is drawn on request.", upload_to=webapp.storage.stored_name
            ),
        ),
        migrations.RunPython(measure_without_exports, migrations.RunPython.noop),
        migrations.RunPython(forget_exports, migrations.RunPython.noop),
    ]
