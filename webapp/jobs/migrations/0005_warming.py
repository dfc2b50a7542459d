from django.db import migrations, models

KINDS = "compose top8 edit background export preview warm correct import grow dataset embed study"


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_more_kinds")]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(choices=[(kind, kind.capitalize()) for kind in KINDS.split()], max_length=10),
        )
    ]
