"""All settings, read from the environment. docs/running.md lists the variables."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import dj_database_url

from compositor.core import locations
from webapp.home import secret_key, socket_folder

PACKAGE = Path(__file__).parent
PASSERBY_HOME = locations.home()
SOCKETS = socket_folder(PASSERBY_HOME)
COCO_DIR = locations.coco_dir()
COCO_URL = locations.coco_url()
STARTER_DIR = locations.starter_dir()
PUBLIC_URL = os.environ.get("PASSERBY_PUBLIC_URL", "").rstrip("/")
DATABASE_URL = os.environ.get("DATABASE_URL", "")
REDIS_URL = os.environ.get("REDIS_URL", "")
S3_BUCKET = os.environ.get("PASSERBY_S3_BUCKET", "")
SMTP_URL = os.environ.get("PASSERBY_SMTP_URL", "")
LIMITS = {
    name: int(text) if (text := os.environ.get(f"PASSERBY_MAX_{name}", str(usual))).isdecimal() else 0
    for name, usual in {"QUEUED": 500, "STORAGE_MB": 10_240, "UPLOADS": 10_000, "WAITING": 32}.items()
}

SECRET_KEY = os.environ.get("PASSERBY_SECRET_KEY") or secret_key(PASSERBY_HOME)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    # These ask to bind every subdomain to HTTPS, and for good. That is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(PUBLIC_URL)

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "webapp.accounts",
    "webapp.jobs",
    "webapp.pool",
    "webapp.compositions",
    "webapp.studies",
    "webapp.datasets",
    "workers",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.middleware.Guard",
    "webapp.middleware.WaitForJobs",
]
CSRF_FAILURE_VIEW = "webapp.error_views.csrf_failure"
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the checkout's templates/ inside this package.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").exists() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "webapp.accounts.ownership.notices_context",
                "webapp.pool.context.has_people",
            ]
        },
    }
]

_LOCAL_DATABASE = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "passerby"}
DATABASES = {
    "default": {
        **(dj_database_url.parse(DATABASE_URL) if DATABASE_URL else {**_LOCAL_DATABASE, "HOST": str(SOCKETS)}),
        "CONN_MAX_AGE": 300,
        "CONN_HEALTH_CHECKS": True,
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = REDIS_URL or f"redis+socket://{SOCKETS}/redis.sock"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_TIME_LIMIT = 300
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2}
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_DB_REUSE_MAX = 1000
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 600
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

MEDIA_ROOT = PASSERBY_HOME / "media"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler", "webapp.storage.LargeUploadHandler"]
DATA_UPLOAD_MAX_NUMBER_FILES = 500
_S3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": S3_BUCKET, "max_memory_size": 2**26}}
STORAGES = {
    "default": _S3 if S3_BUCKET else {"BACKEND": "webapp.storage.LocalStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "gallery"
LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]

_SMTP = urlsplit(SMTP_URL)
EMAIL_HOST = _SMTP.hostname or ""
EMAIL_USE_SSL = _SMTP.scheme == "smtps"
EMAIL_USE_TLS = _SMTP.scheme == "smtp+tls"
EMAIL_PORT = _SMTP.port or {"smtps": 465, "smtp+tls": 587}.get(_SMTP.scheme, 25)
EMAIL_HOST_USER = unquote(_SMTP.username or "")
EMAIL_HOST_PASSWORD = unquote(_SMTP.password or "")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("PASSERBY_MAIL_FROM") or f"passerby@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"

TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"lines": {"()": "webapp.logs.Lines"}},
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(job)s%(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "filters": ["lines"], "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        **{
            name: {"level": "INFO" if os.environ.get("PASSERBY_VERBOSE") else "WARNING"}
            for name in ("webapp", "workers")
        },
    },
}
