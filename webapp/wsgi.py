"""The site as a WSGI application, which `webapp.asgi` serves. Served directly, a request waits in its own thread."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
application = get_wsgi_application()
