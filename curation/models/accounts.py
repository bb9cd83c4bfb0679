from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    class Role(models.TextChoices):
        ADMIN = "admin"
        CURATOR = "curator"
        REVIEWER = "reviewer"

    name = models.CharField(max_length=150, unique=True)
    role = models.CharField(max_length=16, choices=Role)
    is_active = models.BooleanField(default=True, help_text="Users are never deleted, as the audit trail names them.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()
    USERNAME_FIELD = "name"

    @property
    def may_curate(self) -> bool:
        """Adding a repository or a recipe runs code on the server, so reviewers may not."""
        return self.role in (self.Role.ADMIN, self.Role.CURATOR)

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN


class SignInLink(models.Model):
    """Signs a user in once. Only the secret's hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"


class Invitation(models.Model):
    """Lets one person join under a name of their choice. Only the secret's hash is kept."""

    role = models.CharField(max_length=16, choices=User.Role)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class FailedSignIn(models.Model):
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.address


class ApiToken(models.Model):
    """A bearer token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    label = models.CharField(max_length=100, blank=True)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"API token {self.pk} of {self.user}"
