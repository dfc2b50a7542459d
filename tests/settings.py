"""Tests in this process share the servers with `passerby up`, and keep to a database, queue and media of their own."""

from webapp import settings
from webapp.settings import *  # noqa: F403

CELERY_BROKER_URL = f"{settings.CELERY_BROKER_URL}?virtual_host=1"
MEDIA_ROOT = settings.PASSERBY_HOME / "test-media"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
