"""Users, and the links that they sign in with. There are no passwords."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from curation.errors import NotAllowedError, ThrottledError
from curation.exclusion import writing
from curation.models import FailedSignIn, Invitation, Lease, SignInLink, User
from curation.services import trail
from curation.services.review.settling import settle_open_tasks
from curation.startup import database_in_words
from harness.errors import PatchmillError
from harness.records import digest

LINK_LIFETIME = timedelta(hours=24)
INVITATION_LIFETIME = timedelta(days=7)
LONGEST_NAME = 150
MOST_FAILURES = 10
FAILURE_MEMORY = timedelta(minutes=15)


def require_admin(user: User | None) -> None:
    """None is the command line, whose user has the database anyway."""
    if user and not user.is_admin:
        raise NotAllowedError("Only admins can manage the team.")


def find_user(name: str) -> User:
    user = User.objects.filter(name=name.strip()).first() if name.isprintable() else None
    if user is None:
        raise PatchmillError(
            f"There is no user {name!r} in {database_in_words()}. Add one with `patchmill user add NAME --role ROLE`."
        )
    return user


@writing()
def add_user(name: str, role: str, by: User | None = None) -> User:
    """Adds the user, or gives an existing one this role and their access back."""
    require_admin(by)
    name = _checked_name(name)
    _check_role(role)
    user, is_new = User.objects.get_or_create(name=name, defaults={"role": role})
    if is_new:
        trail.record(by, "account", f"added {name} as {role}")
    return change_user(user, by, role=role, active=True)


@writing()
def change_user(user: User, by: User | None, *, role: str | None = None, active: bool | None = None) -> User:
    require_admin(by)
    user.refresh_from_db()
    role, active = role or user.role, user.is_active if active is None else active
    _check_role(role)
    if (role, active) == (user.role, user.is_active):
        return user
    if by and not (active and role == User.Role.ADMIN) and not _admins().exclude(pk=user.pk).exists():
        raise PatchmillError(f"{user} is the only admin. Make someone else an admin first.")
    user.role, user.is_active = role, active
    if not active:
        # Sessions are signed with this hash, so none comes back if the user does.
        user.set_unusable_password()
        for secrets_held in (user.api_tokens.all(), user.sign_in_links.all(), Lease.objects.filter(reviewer=user)):
            secrets_held.delete()
    if not (active and user.is_admin):
        Invitation.objects.filter(created_by=user).delete()
    user.save()
    settle_open_tasks()
    trail.record(by, "account", f"made {user} {role}" if active else f"disabled {user}")
    return user


def _checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise PatchmillError(f"A user's name must be 1 to {LONGEST_NAME} printable characters.")
    return name


def _check_role(role: str) -> None:
    if role not in User.Role.values:
        raise PatchmillError(f"There is no role {role!r}. Choose one of {', '.join(User.Role.values)}.")


def _admins() -> QuerySet[User]:
    return User.objects.filter(role=User.Role.ADMIN, is_active=True).order_by("pk")


@writing()
def owner() -> User:
    """The first admin, created when there is none."""
    return _admins().first() or add_user("admin", User.Role.ADMIN)


@writing()
def sign_in_path(user: User, by: User | None = None) -> str:
    """The path of a link that signs the user in once."""
    require_admin(by)
    if not user.is_active:
        raise PatchmillError(f"{user} is disabled. Enable the account first.")
    secret, now = secrets.token_urlsafe(32), timezone.now()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(user=user, secret_hash=digest(secret), expires_at=now + LINK_LIFETIME)
    trail.record(by, "account", f"made a sign-in link for {user}")
    # Not reverse(): loading every view would slow the commands that print a link.
    return f"/sign-in/{secret}/"


def use_sign_in_link(secret: str, address: str) -> User | None:
    """The link's user, or None if the link is unknown, used or expired. Raises ThrottledError."""
    _check_throttle(address)
    now = timezone.now()
    links = SignInLink.objects.filter(secret_hash=digest(secret))
    if not links.filter(used_at=None, expires_at__gt=now).update(used_at=now):
        FailedSignIn.objects.create(address=address)
        return None
    return links.get().user


def _check_throttle(address: str) -> None:
    FailedSignIn.objects.filter(at__lt=timezone.now() - FAILURE_MEMORY).delete()
    if FailedSignIn.objects.filter(address=address).count() >= MOST_FAILURES:
        minutes = FAILURE_MEMORY.seconds // 60
        raise ThrottledError(f"Too many wrong links were tried from your address. Try again in {minutes} minutes.")


@writing()
def invite(role: str, by: User | None) -> tuple[Invitation, str]:
    """The invitation, and the path of its link."""
    require_admin(by)
    _check_role(role)
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        role=role, secret_hash=digest(secret), created_by=by, expires_at=timezone.now() + INVITATION_LIFETIME
    )
    trail.record(by, "invitation", f"made {invitation}, for a {role}")
    return invitation, f"/join/{secret}/"


def invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("created_by").order_by("pk")


@writing()
def revoke_invitation(invitation: Invitation, by: User | None) -> None:
    require_admin(by)
    trail.record(by, "invitation", f"revoked {invitation}")
    invitation.delete()


def find_invitation(secret: str, address: str) -> Invitation | None:
    """Raises ThrottledError."""
    _check_throttle(address)
    if invitation := invitations().filter(secret_hash=digest(secret)).first():
        return invitation
    FailedSignIn.objects.create(address=address)
    return None


@writing()
def join(invitation: Invitation, name: str) -> User:
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise PatchmillError("That invitation has just been used. Ask for another.")
    name = _checked_name(name)
    if User.objects.filter(name__iexact=name).exists():
        raise PatchmillError("That name is taken. Choose another.")
    user = User.objects.create(name=name, role=invitation.role)
    trail.record(user, "invitation", f"joined as {user.role}, by {invitation}")
    return user
