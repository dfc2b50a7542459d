import pgvector.django.bit
from django.db import migrations, models

MARKS = {
    "earlier_cuts": models.JSONField(
        default=list, help_text="The corners and fingerprint from before each correction of the mask."
    ),
    "photo_hash": pgvector.django.bit.BitField(length=256, null=True, help_text="The photo's perceptual hash."),
    "region": models.JSONField(null=True, help_text="A `compositor.people.regions.Region`: their place in the photo."),
}


class Migration(migrations.Migration):
    dependencies = [("pool", "0004_jobs_app")]

    operations = [
        *(
            migrations.AddField(model, name, field.clone())
            for model in ("segment", "tombstone")
            for name, field in MARKS.items()
        ),
        migrations.AlterField(
            "tombstone", "corners", models.JSONField(null=True, help_text="Of the cut-out in its photo.")
        ),
        migrations.AddField(
            "segment",
            "tags_version",
            models.CharField(
                default="tagger-1-aab9efd5b88d",
                help_text="Of the tagger, or of the starter pool's manifest.",
                max_length=40,
            ),
            preserve_default=False,
        ),
        migrations.AddField(
            "segment",
            "curated",
            models.JSONField(
                default=dict, help_text="Each field or tag that a curator changed, and its value without that change."
            ),
        ),
    ]
