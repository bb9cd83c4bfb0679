from django.db import models


class Release(models.Model):
    """A named selection of tasks. It never changes once it is cut."""

    name = models.CharField(max_length=100, unique=True)
    public = models.BooleanField(default=False, help_text="It passed the licence gate.")
    bundled = models.BooleanField(default=False, help_text="Its export holds each starting state.")
    options = models.JSONField(default=dict, help_text="How its tasks were chosen.")
    created_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    """A task as it was when a release took it."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="members")
    task = models.ForeignKey("Task", models.PROTECT, related_name="memberships")
    revision = models.ForeignKey("Revision", models.PROTECT, related_name="+")
    verification = models.ForeignKey("Verification", models.PROTECT, related_name="+")
    basis = models.CharField(max_length=16, blank=True, help_text="How it was accepted. Blank if it was not.")
    licence = models.CharField(max_length=200, blank=True, help_text="Of its repository, at its commit.")
    decay = models.ForeignKey(
        "Verification", models.PROTECT, null=True, related_name="+", help_text="Shows that it no longer holds."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "task"], name="one_member_a_task")]

    def __str__(self) -> str:
        return f"{self.task} in {self.release}"
