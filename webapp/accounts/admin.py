from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest

from webapp.accounts.models import Token, is_last_admin
from webapp.accounts.passwords import reset_link


class ViewOnlyAdmin(admin.ModelAdmin):
    """For rows that the product makes: staff can list and delete them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


admin.site.unregister(User)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    """Nobody can delete or demote themselves or the last admin here, so that the site always has one."""

    actions = ["make_password_links"]

    @admin.action(description="Make a link for setting a new password", permissions=["change"])
    def make_password_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            self.message_user(request, f"For {user}, to use once within three days: {reset_link(request, user)}")

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return not self._is_protected(request, obj) and super().has_delete_permission(request, obj)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        return ["is_active", "is_staff", "is_superuser"] if self._is_protected(request, obj) else []

    def _is_protected(self, request: HttpRequest, user: User | None) -> bool:
        return user is not None and (user == request.user or is_last_admin(user))


@admin.register(Token)
class TokenAdmin(ViewOnlyAdmin):
    list_display = fields = ("owner", "name", "created")
