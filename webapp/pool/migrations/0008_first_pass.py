import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("pool", "0007_growth")]

    operations = [
        migrations.RemoveIndex("embedding", "near_dinov2_small_1"),
        migrations.AddField(
            "segment",
            "changed",
            models.DateTimeField(auto_now=True, db_index=True, default=django.utils.timezone.now),
            preserve_default=False,
        ),
    ]
