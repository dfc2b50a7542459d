from typing import Any

from django.db import migrations, models

LICENCES = [
    *("No known restrictions", "CC BY 2.0", "CC BY-SA 2.0", "CC BY-NC 2.0", "CC BY-NC-SA 2.0", "CC0 1.0"),
    *("CC BY 4.0", "CC BY-SA 4.0", "CC BY-NC 4.0", "CC BY-NC-SA 4.0", "Own or licensed", "Unknown licence", "NoDerivs"),
    *("Unsplash License", "Pexels License", "freestocks terms of use", "Burst licence"),
]


def mark_grown(apps: Any, _: Any) -> None:
    imports = apps.get_model("pool", "Import").objects
    imports.filter(owner=None, title="COCO train2017", by="the command line").update(grown=True)


class Migration(migrations.Migration):
    dependencies = [("pool", "0006_fill_marks")]

    operations = [
        migrations.AlterField(
            "segment", "licence", models.CharField(choices=[(name, name) for name in LICENCES], max_length=40)
        ),
        migrations.AddField(
            "import",
            "grown",
            models.BooleanField(default=False, help_text="From COCO's host, and seen by the automatic curator."),
        ),
        migrations.AddField(
            "import",
            "to_fetch",
            models.PositiveIntegerField(default=0, help_text="How many people it has yet to fetch from there."),
        ),
        migrations.RunPython(mark_grown, migrations.RunPython.noop),
    ]
