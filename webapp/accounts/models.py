import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def is_last_admin(user: User) -> bool:
    """Whether nobody else could manage the site's users."""
    admins = User.objects.filter(is_active=True, is_staff=True, is_superuser=True)
    return list(admins[:2]) == [user]


class Owner(models.Model):
    """A user, or a guest known by the hash of their cookie."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    guest_digest = models.CharField(max_length=64, unique=True, null=True, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.user or f"guest {self.pk}")

    @property
    def is_staff(self) -> bool:
        return bool(self.user and self.user.is_staff)


class Token(models.Model):
    """An API token. Only its hash is stored."""

    owner = models.ForeignKey(Owner, models.CASCADE)
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Token of {self.owner}"

    @classmethod
    def issue(cls, owner: Owner, name: str) -> str:
        secret = f"pb_{secrets.token_urlsafe(32)}"
        cls.objects.create(owner=owner, name=name, digest=digest(secret))
        return secret


class Notice(models.Model):
    """Something to tell an owner on their next visit."""

    owner = models.ForeignKey(Owner, models.CASCADE, related_name="notices")
    text = models.TextField()

    def __str__(self) -> str:
        return f"Notice {self.pk}"


class Tally(models.Model):
    """A count against a limit."""

    key = models.CharField(max_length=60, primary_key=True)
    count = models.BigIntegerField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
