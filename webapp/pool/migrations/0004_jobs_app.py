from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("pool", "0003_status"), ("jobs", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "item", "job", models.OneToOneField("jobs.job", models.SET_NULL, null=True, related_name="+")
                ),
            ]
        )
    ]
