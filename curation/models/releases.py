from django.db import models
from django.db.models.functions import Lower

from curation.models.fields import OrderedJSONField


class Release(models.Model):
    """A named selection of tasks. It never changes once it is cut."""

    name = models.CharField(max_length=100, unique=True)
    public = models.BooleanField(default=False, help_text="It passed the licence gate.")
    bundled = models.BooleanField(default=False, help_text="Its export holds each starting state.")
    options = OrderedJSONField(default=dict, help_text="How its tasks were chosen.")
    size = models.PositiveIntegerField(default=0, help_text="How many members it has.")
    digest = models.CharField(max_length=64, blank=True, help_text="The hash of its whole manifest.")
    summary = OrderedJSONField(default=dict, help_text="The figures on its card.")
    card = models.TextField(blank=True, help_text="Markdown. Kept as written, so that no upgrade rewords it.")
    job = models.OneToOneField("Job", models.SET_NULL, null=True, related_name="release", help_text="That cut it.")
    created_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        # The name is also a folder's, and some file systems ignore case.
        constraints = [models.UniqueConstraint(Lower("name"), name="one_release_a_name")]

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    """A task as it was when a release took it. Only `decay` ever changes."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="members")
    task = models.ForeignKey("Task", models.PROTECT, related_name="memberships")
    revision = models.ForeignKey("Revision", models.PROTECT, related_name="+")
    verification = models.ForeignKey("Verification", models.PROTECT, related_name="+")
    basis = models.CharField(max_length=16, blank=True, help_text="How it was accepted. Blank if it was not.")
    decay = models.ForeignKey(
        "Verification", models.PROTECT, null=True, related_name="+", help_text="Shows that it no longer holds."
    )

    # Its line of the manifest.
    public_id = models.CharField(max_length=80, default="")
    language = models.CharField(max_length=16, default="")
    source = models.CharField(max_length=16, default="")
    origin = models.CharField(max_length=200, default="")
    repo = models.CharField(max_length=500, default="")
    licence = models.CharField(max_length=200, blank=True, help_text="Of its repository, at its commit.")
    dataset_licence = models.CharField(max_length=200, blank=True, help_text="Of the dataset that it came from.")
    code_hash = models.CharField(max_length=64, default="")
    statement_hash = models.CharField(max_length=64, default="")
    tests_hash = models.CharField(max_length=64, default="")
    environment_hash = models.CharField(max_length=64, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "task"], name="one_member_a_task")]

    def __str__(self) -> str:
        return f"{self.task} in {self.release}"
