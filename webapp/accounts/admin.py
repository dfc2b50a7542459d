from django.contrib import admin
from django.http import HttpRequest

from webapp.accounts.models import Token


class ViewOnlyAdmin(admin.ModelAdmin):
    """For rows that the product makes: staff can list and delete them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(Token)
class TokenAdmin(ViewOnlyAdmin):
    list_display = fields = ("owner", "name", "created")
