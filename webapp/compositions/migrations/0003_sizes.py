from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage
from django.db import migrations


def measure(apps: Any, _: Any) -> None:
    for composition in apps.get_model("compositions", "Composition").objects.iterator():
        rows = [
            *composition.backgrounds.values_list("upload", "small", "analysis"),
            *composition.revisions.values_list("preview", "exports__file"),
        ]
        for name in {name for row in rows for name in row if name}:
            with suppress(FileNotFoundError):
                composition.size += default_storage.size(name)
        composition.save(update_fields=["size"])


class Migration(migrations.Migration):
    dependencies = [("compositions", "0002_chores")]

    operations = [migrations.RunPython(measure, migrations.RunPython.noop)]
