import django.db.models.deletion
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=80, unique=True)),
                (
                    "active",
                    models.BooleanField(
                        default=True, help_text="Untick to stop casting this person. Saved pictures stay."
                    ),
                ),
                (
                    "licence",
                    models.CharField(
                        choices=[
                            ("No known restrictions", "No known restrictions"),
                            ("CC BY 2.0", "CC BY 2.0"),
                            ("CC BY-SA 2.0", "CC BY-SA 2.0"),
                            ("CC BY-NC 2.0", "CC BY-NC 2.0"),
                            ("CC BY-NC-SA 2.0", "CC BY-NC-SA 2.0"),
                        ],
                        max_length=40,
                    ),
                ),
                ("source", models.URLField()),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                (
                    "source_side",
                    models.PositiveIntegerField(help_text="The longer side of the source photo, in pixels."),
                ),
                ("tags", models.JSONField()),
                (
                    "cutouts",
                    models.JSONField(
                        help_text="A stored RGBA PNG for each kind of matte, named by content and never changed."
                    ),
                ),
                (
                    "silhouette",
                    models.BooleanField(help_text="The source photo could not be had, so only the shape is drawn."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("descriptor", models.CharField(max_length=80)),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="embeddings", to="pool.segment"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("descriptor", "segment"), name="one_embedding_each")],
            },
        ),
    ]
