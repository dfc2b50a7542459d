from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="material",
            name="used",
        ),
        migrations.AlterField(
            model_name="participant",
            name="status",
            field=models.CharField(
                choices=[
                    ("active", "did not finish"),
                    ("passed", "passed the controls"),
                    ("careless", "failed the controls"),
                    ("slow", "answered under half of the controls in time"),
                    ("withdrew", "withdrew before finishing"),
                    ("retracted", "finished, and then withdrew"),
                    ("deleted", "had their data deleted"),
                ],
                default="active",
                max_length=10,
            ),
        ),
    ]
