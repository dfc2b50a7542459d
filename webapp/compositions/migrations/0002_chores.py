import django.db.models.deletion
from django.db import migrations, models

import webapp.storage


class Migration(migrations.Migration):
    dependencies = [
        ("compositions", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Patch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file", models.FileField(upload_to=webapp.storage.stored_name)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="job",
            name="composition_status_13f3db_idx",
        ),
        migrations.AddField(
            model_name="composition",
            name="size",
            field=models.PositiveBigIntegerField(default=0, help_text="Of its files, in bytes."),
        ),
        migrations.AddField(
            model_name="job",
            name="chore",
            field=models.BooleanField(default=False, help_text="Done only when nobody is waiting, and then forgotten."),
        ),
        migrations.AddField(
            model_name="job",
            name="client",
            field=models.CharField(blank=True, help_text="Stands for a guest's address, until it ends.", max_length=32),
        ),
        migrations.AddField(
            model_name="job",
            name="code",
            field=models.PositiveSmallIntegerField(default=422, help_text="The HTTP status of its error."),
        ),
        migrations.AddField(
            model_name="job",
            name="lane",
            field=models.CharField(blank=True, db_index=True, max_length=60),
        ),
        migrations.AddField(
            model_name="job",
            name="started",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="turn",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="job",
            name="background",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="compositions.background"
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="composition",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="compositions.composition",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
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
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="preview",
            field=models.FileField(
                blank=True, help_text="Empty after a purge, until asked for.", upload_to=webapp.storage.stored_name
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "queue", "chore", "turn", "id"], name="composition_status_25333b_idx"),
        ),
        migrations.AddField(
            model_name="patch",
            name="composition",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="patches", to="compositions.composition"
            ),
        ),
    ]
