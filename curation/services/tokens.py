"""API tokens."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from curation.exclusion import writing
from curation.models import ApiToken, User
from curation.services import trail
from curation.services.texts import typed
from harness.errors import PatchmillError
from harness.records import digest

# Noting every use would make each read of the API a write.
_NOTED_EVERY = timedelta(hours=1)


@writing()
def create(user: User, label: str = "", by: User | None = None) -> tuple[ApiToken, str]:
    """The token has its user's role. Its secret cannot be shown again."""
    if not user.is_active:
        raise PatchmillError(f"{user} is disabled. Enable the account first.")
    secret = f"pm_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(user=user, label=typed(label, "label", 100), secret_hash=digest(secret))
    trail.record(by, "token", f"made {token}")
    return token, secret


def managed_by(user: User) -> QuerySet[ApiToken]:
    """Their own; for an admin, everyone's."""
    return (ApiToken.objects.all() if user.is_admin else user.api_tokens.all()).select_related("user").order_by("pk")


@writing()
def revoke(token: ApiToken, by: User | None) -> None:
    trail.record(by, "token", f"revoked {token}")
    token.delete()


def user_of(secret: str) -> User | None:
    token = ApiToken.objects.filter(secret_hash=digest(secret), user__is_active=True).select_related("user").first()
    if token and (token.used_at is None or timezone.now() - token.used_at > _NOTED_EVERY):
        ApiToken.objects.filter(pk=token.pk).update(used_at=timezone.now())
    return token.user if token else None
