from django.db import models

from harness import serialise
from harness.licences.records import Statement


class Licence(models.Model):
    """What one set of a repository's licence files and manifests says. Commits with the same set share it."""

    repository = models.ForeignKey("Repository", models.CASCADE, related_name="licences")
    fingerprint = models.CharField(max_length=64)
    found = models.CharField(max_length=200, blank=True, help_text="In SPDX. Blank if there is a doubt.")
    doubt = models.TextField(blank=True)
    evidence = models.JSONField(default=list)
    ruling = models.CharField(max_length=200, blank=True, help_text="A curator's reading, which outranks ours.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "fingerprint"], name="one_licence_a_fingerprint")]

    def __str__(self) -> str:
        return f"licence {self.pk}"

    @property
    def expression(self) -> str:
        return self.ruling or self.found

    @property
    def statements(self) -> list[Statement]:
        return [serialise.load(Statement, each) for each in self.evidence]


class TaskLicence(models.Model):
    """The licence of a task's code, or why it could not be read."""

    task = models.ForeignKey("Task", models.CASCADE, related_name="licences")
    code_hash = models.CharField(max_length=64)
    version = models.PositiveIntegerField(help_text="Of the rules that read it.")
    licence = models.ForeignKey(Licence, models.CASCADE, null=True, related_name="+")
    whole = models.ForeignKey(
        Licence, models.CASCADE, null=True, related_name="+", help_text="With every folder, as a bundle has them."
    )
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "code_hash"], name="one_licence_a_code")]

    def __str__(self) -> str:
        return f"the licence of {self.task}"


class AllowList(models.Model):
    """The licences that a public release may hold. The newest row is in force."""

    licences = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return ", ".join(self.licences)
