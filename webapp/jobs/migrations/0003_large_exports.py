from django.db import migrations, models

QUEUES = [("network", "Network"), ("light", "Light"), ("export", "Export"), ("large", "Large export")]


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_table_names")]

    operations = [
        migrations.AlterField(model_name=model, name="queue", field=models.CharField(choices=QUEUES, max_length=10))
        for model in ("job", "worker")
    ]
