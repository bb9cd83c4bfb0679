"""Users, and the secrets that they sign in with. There are no passwords."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from curation.models import ApiToken, SignInLink, User
from harness.errors import PatchmillError
from harness.records import digest

LINK_LIFETIME = timedelta(hours=24)
LONGEST_NAME = 150


def add_user(name: str, role: str) -> User:
    """Adds the user, or gives an existing one this role."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise PatchmillError(f"A user's name must be 1 to {LONGEST_NAME} printable characters.")
    if role not in User.Role.values:
        raise PatchmillError(f"There is no role {role!r}. Choose one of {', '.join(User.Role.values)}.")
    return User.objects.update_or_create(name=name, defaults={"role": role})[0]


@transaction.atomic
def owner() -> User:
    """The first admin, created when there is none."""
    admin = User.objects.filter(role=User.Role.ADMIN).order_by("pk").first()
    return admin or add_user("admin", User.Role.ADMIN)


def sign_in_path(user: User) -> str:
    """The path of a link that signs the user in once."""
    secret, now = secrets.token_urlsafe(32), timezone.now()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(user=user, secret_hash=digest(secret), expires_at=now + LINK_LIFETIME)
    # Not reverse(): loading every view would slow the commands that print a link.
    return f"/sign-in/{secret}/"


def use_sign_in_link(secret: str) -> User | None:
    """The link's user, or None if the link is unknown, used or expired."""
    now = timezone.now()
    links = SignInLink.objects.filter(secret_hash=digest(secret))
    if not links.filter(used_at=None, expires_at__gt=now).update(used_at=now):
        return None
    return links.get().user


def create_token(name: str) -> str:
    """A new API token with the named user's role. It cannot be shown again."""
    user = User.objects.filter(name=name.strip()).first() if name.isprintable() else None
    if user is None:
        raise PatchmillError(f"There is no user {name!r}. Add one with `patchmill user add NAME --role ROLE`.")
    token = f"pm_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, secret_hash=digest(token))
    return token


def token_user(token: str) -> User | None:
    return User.objects.filter(api_tokens__secret_hash=digest(token)).first()
