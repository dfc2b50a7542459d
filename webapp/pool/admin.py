from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from webapp.accounts.admin import ViewOnlyAdmin
from webapp.pool.models import Tombstone


@admin.register(Tombstone)
class TombstoneAdmin(ViewOnlyAdmin):
    """Segments are curated at /pool. Deleting a tombstone lets that person be imported again."""

    list_display = fields = ("key", "by", "created")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tombstone]:
        return Tombstone.objects.exclude(by="")
