import uuid

import django.db.models.deletion
from django.db import migrations, models

import webapp.storage


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Composition",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="compositions", to="accounts.owner"
                    ),
                ),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Background",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("upload", models.FileField(upload_to=webapp.storage.stored_name)),
                ("small", models.FileField(blank=True, upload_to=webapp.storage.stored_name)),
                ("analysis", models.FileField(blank=True, upload_to=webapp.storage.stored_name)),
                (
                    "composition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="backgrounds",
                        to="compositions.composition",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("compose", "Compose"),
                            ("top8", "Top8"),
                            ("edit", "Edit"),
                            ("background", "Background"),
                            ("export", "Export"),
                        ],
                        max_length=10,
                    ),
                ),
                ("arguments", models.JSONField()),
                (
                    "queue",
                    models.CharField(
                        choices=[("network", "Network"), ("light", "Light"), ("export", "Export")], max_length=10
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting for a worker"),
                            ("reading", "Reading the photo"),
                            ("casting", "Choosing where and who"),
                            ("rendering", "Painting them in"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("finished", models.DateTimeField(blank=True, null=True)),
                (
                    "background",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="compositions.background"
                    ),
                ),
                (
                    "composition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="compositions.composition"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.JSONField()),
                ("preview", models.FileField(upload_to=webapp.storage.stored_name)),
                (
                    "background",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="compositions.background"
                    ),
                ),
                (
                    "composition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="compositions.composition",
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="revisions",
                        to="compositions.job",
                    ),
                ),
                (
                    "redo",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="compositions.revision",
                    ),
                ),
                (
                    "undo",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="compositions.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="base",
            field=models.ForeignKey(
                help_text="What it starts from.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="compositions.revision",
            ),
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("format", models.CharField(max_length=10)),
                ("file", models.FileField(upload_to=webapp.storage.stored_name)),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="exports", to="compositions.revision"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="composition",
            name="current",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="compositions.revision",
            ),
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "queue",
                    models.CharField(
                        choices=[("network", "Network"), ("light", "Light"), ("export", "Export")], max_length=10
                    ),
                ),
                ("host", models.CharField(max_length=255)),
                ("seen", models.DateTimeField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("queue", "host"), name="one_worker_row_each")],
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "queue"], name="composition_status_13f3db_idx"),
        ),
        migrations.AddConstraint(
            model_name="export",
            constraint=models.UniqueConstraint(fields=("revision", "format"), name="one_export_each"),
        ),
    ]
