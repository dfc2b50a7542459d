import uuid

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
import pgvector.django.bit
import pgvector.django.halfvec
import pgvector.django.indexes
from django.db import migrations, models

import webapp.storage


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_limits"),
        ("compositions", "0002_chores"),
        ("pool", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("by", models.CharField(max_length=150)),
                ("group", models.UUIDField(db_index=True)),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                ("undoable", models.BooleanField(default=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("by", models.CharField(max_length=150)),
                ("title", models.CharField(max_length=255)),
                ("credit", models.JSONField()),
                ("cancelled", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("file", models.FileField(blank=True, upload_to=webapp.storage.stored_name)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("credit", models.JSONField(help_text="Its own, in place of the import's.", null=True)),
                (
                    "people",
                    models.JSONField(
                        help_text="Those still to be cut out; null until they have been looked for.", null=True
                    ),
                ),
                ("done", models.BooleanField(default=False)),
                ("added", models.PositiveSmallIntegerField(default=0)),
                ("skipped", models.JSONField(default=list, help_text="Why the file, or someone in it, was left out.")),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(db_index=True, help_text="Of the file as it came.", max_length=64)),
                ("file", models.FileField(upload_to=webapp.storage.stored_name)),
                ("small", models.FileField(upload_to=webapp.storage.stored_name)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("size", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=80, unique=True)),
                ("photo_sha256", models.CharField(blank=True, db_index=True, max_length=64)),
                ("corners", models.JSONField(null=True)),
                ("fingerprint", pgvector.django.bit.BitField(length=512, null=True)),
                ("by", models.CharField(blank=True, max_length=150)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.AddField(
            model_name="segment",
            name="author",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="segment",
            name="corners",
            field=models.JSONField(help_text="Of the cut-out in its photo.", null=True),
        ),
        migrations.AddField(
            model_name="segment",
            name="fingerprint",
            field=pgvector.django.bit.BitField(length=512, null=True),
        ),
        migrations.AddField(
            model_name="segment",
            name="flags",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="segment",
            name="owner",
            field=models.ForeignKey(
                help_text="None if common.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="segments",
                to="accounts.owner",
            ),
        ),
        migrations.AddField(
            model_name="segment",
            name="photo_sha256",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AddField(
            model_name="segment",
            name="quality",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="segment",
            name="size",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="segment",
            name="status",
            field=models.CharField(
                choices=[("pending", "Pending"), ("approved", "Approved"), ("rejected", "Rejected")],
                default="approved",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="segment",
            name="swapped_out",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="segment",
            name="licence",
            field=models.CharField(
                choices=[
                    ("No known restrictions", "No known restrictions"),
                    ("CC BY 2.0", "CC BY 2.0"),
                    ("CC BY-SA 2.0", "CC BY-SA 2.0"),
                    ("CC BY-NC 2.0", "CC BY-NC 2.0"),
                    ("CC BY-NC-SA 2.0", "CC BY-NC-SA 2.0"),
                    ("CC0 1.0", "CC0 1.0"),
                    ("CC BY 4.0", "CC BY 4.0"),
                    ("CC BY-SA 4.0", "CC BY-SA 4.0"),
                    ("CC BY-NC 4.0", "CC BY-NC 4.0"),
                    ("CC BY-NC-SA 4.0", "CC BY-NC-SA 4.0"),
                    ("Own or licensed", "Own or licensed"),
                    ("Unknown licence", "Unknown licence"),
                    ("NoDerivs", "NoDerivs"),
                ],
                max_length=40,
            ),
        ),
        migrations.AlterField(
            model_name="segment",
            name="source",
            field=models.URLField(blank=True),
        ),
        migrations.AddIndex(
            model_name="embedding",
            index=pgvector.django.indexes.HnswIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.comparison.Cast(
                        "vector", pgvector.django.halfvec.HalfVectorField(dimensions=768)
                    ),
                    "halfvec_cosine_ops",
                ),
                condition=models.Q(("descriptor", "dinov2-small-1")),
                name="near_dinov2_small_1",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="curator",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="changes", to="accounts.owner"
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="segment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="pool.segment"
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="owner",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="accounts.owner"
            ),
        ),
        migrations.AddField(
            model_name="segment",
            name="batch",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="segments", to="pool.import"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="pool.import"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="job",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="compositions.job"
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="owner",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="accounts.owner"
            ),
        ),
        migrations.AddField(
            model_name="segment",
            name="photo",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="segments", to="pool.source"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["status", "quality"], name="pool_segmen_status_881e57_idx"),
        ),
    ]
