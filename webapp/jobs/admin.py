from django.contrib import admin
from django.http import HttpRequest

from webapp.accounts.admin import ViewOnlyAdmin
from webapp.jobs.models import Job


@admin.register(Job)
class JobAdmin(ViewOnlyAdmin):
    list_display = ("id", "kind", "status", "queue", "attempts", "created", "finished", "error")
    list_filter = ("status", "kind", "queue")

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        """A job goes only with its composition, as when its user is deleted."""
        return not request.path.startswith("/admin/jobs/") and super().has_delete_permission(request)
