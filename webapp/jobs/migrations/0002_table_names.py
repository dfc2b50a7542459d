from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial"), ("compositions", "0004_picture_jobs")]

    operations = [
        migrations.AlterModelTable("job", None),
        migrations.AlterModelTable("worker", None),
        migrations.RenameIndex("job", new_name="jobs_in_turn", old_name="composition_status_25333b_idx"),
    ]
