from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class AccountsConfig(AppConfig):
    name = "webapp.accounts"

    def ready(self) -> None:
        from webapp import checks  # noqa: F401
        from webapp.accounts.ownership import adopt_guest

        user_logged_in.connect(adopt_guest)
