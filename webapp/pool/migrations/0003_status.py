from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("pool", "0002_curation")]

    operations = [
        migrations.RunSQL(
            "UPDATE pool_segment SET status = 'rejected' WHERE NOT active; SET CONSTRAINTS ALL IMMEDIATE",
            "UPDATE pool_segment SET active = (status = 'approved'); SET CONSTRAINTS ALL IMMEDIATE",
        ),
        migrations.RemoveField(model_name="segment", name="active"),
    ]
