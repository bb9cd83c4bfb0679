from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    class Role(models.TextChoices):
        ADMIN = "admin"
        CURATOR = "curator"
        REVIEWER = "reviewer"

    name = models.CharField(max_length=150, unique=True)
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()
    USERNAME_FIELD = "name"

    @property
    def may_curate(self) -> bool:
        """Adding a repository or a recipe runs code on the server, so reviewers may not."""
        return self.role in (self.Role.ADMIN, self.Role.CURATOR)


class SignInLink(models.Model):
    """Signs a user in once. Only the secret's hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"


class ApiToken(models.Model):
    """A bearer token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"API token of {self.user}"
