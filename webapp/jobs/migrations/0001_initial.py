"""Takes over the tables of Job and Worker from compositions, with their content types and so their permissions."""

from functools import partial
from typing import Any

from django.db import migrations, models


def relabel(apps: Any, _: Any, old: str, new: str) -> None:
    types = apps.get_model("contenttypes", "ContentType").objects
    types.filter(app_label=old, model__in=["job", "worker"]).update(app_label=new)


class Migration(migrations.Migration):
    dependencies = [("compositions", "0003_sizes"), ("contenttypes", "0002_remove_content_type_name")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Job",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "kind",
                            models.CharField(
                                max_length=10,
                                choices=[
                                    ("compose", "Compose"),
                                    ("top8", "Top8"),
                                    ("edit", "Edit"),
                                    ("background", "Background"),
                                    ("export", "Export"),
                                    ("preview", "Preview"),
                                    ("correct", "Correct"),
                                    ("import", "Import"),
                                    ("embed", "Embed"),
                                    ("study", "Study"),
                                ],
                            ),
                        ),
                        ("arguments", models.JSONField()),
                        (
                            "queue",
                            models.CharField(
                                max_length=10,
                                choices=[("network", "Network"), ("light", "Light"), ("export", "Export")],
                            ),
                        ),
                        (
                            "chore",
                            models.BooleanField(
                                default=False, help_text="Done only when nobody is waiting, and then forgotten."
                            ),
                        ),
                        ("lane", models.CharField(max_length=60, blank=True, db_index=True)),
                        ("turn", models.BigIntegerField(default=0)),
                        (
                            "client",
                            models.CharField(
                                max_length=32, blank=True, help_text="Stands for a guest's address, until it ends."
                            ),
                        ),
                        (
                            "status",
                            models.CharField(
                                max_length=10,
                                choices=[
                                    ("queued", "Queued"),
                                    ("running", "Running"),
                                    ("done", "Done"),
                                    ("failed", "Failed"),
                                ],
                                default="queued",
                            ),
                        ),
                        (
                            "stage",
                            models.CharField(
                                max_length=10,
                                choices=[
                                    ("waiting", "Waiting for a worker"),
                                    ("reading", "Reading the photo"),
                                    ("casting", "Choosing where and who"),
                                    ("rendering", "Painting them in"),
                                ],
                                default="waiting",
                            ),
                        ),
                        ("attempts", models.PositiveSmallIntegerField(default=0)),
                        ("heartbeat", models.DateTimeField(null=True, blank=True)),
                        ("error", models.TextField(blank=True)),
                        (
                            "code",
                            models.PositiveSmallIntegerField(default=422, help_text="The HTTP status of its error."),
                        ),
                        ("created", models.DateTimeField(auto_now_add=True)),
                        ("started", models.DateTimeField(null=True, blank=True)),
                        ("finished", models.DateTimeField(null=True, blank=True)),
                    ],
                    options={
                        "db_table": "compositions_job",
                        "indexes": [
                            models.Index(
                                fields=["status", "queue", "chore", "turn", "id"], name="composition_status_25333b_idx"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Worker",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "queue",
                            models.CharField(
                                max_length=10,
                                choices=[("network", "Network"), ("light", "Light"), ("export", "Export")],
                            ),
                        ),
                        ("host", models.CharField(max_length=255)),
                        ("seen", models.DateTimeField()),
                    ],
                    options={
                        "db_table": "compositions_worker",
                        "constraints": [models.UniqueConstraint(fields=("queue", "host"), name="one_worker_row_each")],
                    },
                ),
            ]
        ),
        migrations.RunPython(
            partial(relabel, old="compositions", new="jobs"), partial(relabel, old="jobs", new="compositions")
        ),
    ]
