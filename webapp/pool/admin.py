from django.contrib import admin
from django.http import HttpRequest

from webapp.pool.models import Segment


@admin.register(Segment)
class SegmentAdmin(admin.ModelAdmin):
    list_display = ("key", "active", "licence", "width", "height", "silhouette", "source")
    list_filter = ("active", "licence", "silhouette")
    search_fields = ("key",)
    ordering = ("key",)
    readonly_fields = ("key", "licence", "source", "width", "height", "source_side", "tags", "cutouts", "silhouette")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        """The next start would load a deleted segment again; `active` is what lasts."""
        return False
