from django.db import migrations

import webapp.compositions.json_text

_COMPRESS = """
DO $$ BEGIN
    ALTER TABLE compositions_revision ALTER COLUMN content SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END $$
"""
"""Postgres's own method takes several times as long over a crowd. It stays on a server that was built without LZ4."""


class Migration(migrations.Migration):
    dependencies = [("compositions", "0005_cached_exports")]

    operations = [
        migrations.AlterField("revision", "content", webapp.compositions.json_text.JSONTextField()),
        migrations.RunSQL([_COMPRESS], migrations.RunSQL.noop),
    ]
