"""Moves a job's links to its picture into a table of their own, and leaves the rest to the jobs app."""

from django.db import migrations, models

FORWARDS = """
INSERT INTO compositions_picturejob (job_ptr_id, composition_id, background_id, base_id)
SELECT id, composition_id, background_id, base_id FROM compositions_job WHERE composition_id IS NOT NULL
"""
BACKWARDS = """
UPDATE compositions_job SET composition_id = p.composition_id, background_id = p.background_id, base_id = p.base_id
FROM compositions_picturejob p WHERE p.job_ptr_id = id
"""


class Migration(migrations.Migration):
    dependencies = [("compositions", "0003_sizes"), ("jobs", "0001_initial"), ("pool", "0004_jobs_app")]

    operations = [
        migrations.CreateModel(
            name="PictureJob",
            bases=("jobs.job",),
            fields=[
                (
                    "job_ptr",
                    models.OneToOneField(
                        "jobs.job",
                        models.CASCADE,
                        auto_created=True,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("composition", models.ForeignKey("compositions.composition", models.CASCADE, related_name="jobs")),
                ("background", models.ForeignKey("compositions.background", models.CASCADE, related_name="+")),
                (
                    "base",
                    models.ForeignKey(
                        "compositions.revision",
                        models.CASCADE,
                        null=True,
                        related_name="+",
                        help_text="What it starts from.",
                    ),
                ),
            ],
        ),
        migrations.RunSQL(FORWARDS, BACKWARDS),
        migrations.RemoveField("job", "composition"),
        migrations.RemoveField("job", "background"),
        migrations.RemoveField("job", "base"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "revision",
                    "made_by",
                    models.ForeignKey("jobs.job", models.SET_NULL, null=True, related_name="revisions"),
                ),
                migrations.DeleteModel("Job"),
                migrations.DeleteModel("Worker"),
            ]
        ),
    ]
