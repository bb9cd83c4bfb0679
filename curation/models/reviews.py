from django.db import models
from django.utils import timezone

from curation.models.fields import OrderedJSONField


class Verdict(models.TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"


class Decision(models.Model):
    """One reviewer's verdict on one revision. Changing it makes a new row, and this one no longer stands."""

    revision = models.ForeignKey("Revision", models.CASCADE, related_name="decisions")
    reviewer = models.ForeignKey("User", models.PROTECT, related_name="decisions")
    verdict = models.CharField(max_length=8, choices=Verdict)
    reason = models.TextField(blank=True)
    ratings = models.JSONField(default=dict)
    rubric = models.PositiveIntegerField(default=1, help_text="The version that the ratings answer.")
    stands = models.BooleanField(default=True)
    blind = models.BooleanField(default=False, help_text="Given unseen, so it counts in agreement figures.")
    decided_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["revision", "reviewer"], condition=models.Q(stands=True), name="one_standing_decision"
            )
        ]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.verdict}"


class Settlement(models.Model):
    """A curator's verdict on a revision: an adjudication, or one for many tasks at once. The latest counts."""

    revision = models.ForeignKey("Revision", models.CASCADE, related_name="settlements")
    curator = models.ForeignKey("User", models.PROTECT, related_name="+")
    basis = models.CharField(max_length=16)
    verdict = models.CharField(max_length=8, choices=Verdict)
    reason = models.TextField()
    settled_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.basis}: {self.verdict}"


class Lease(models.Model):
    """The one task that a reviewer has open."""

    reviewer = models.OneToOneField("User", models.CASCADE, related_name="+")
    task = models.ForeignKey("Task", models.CASCADE, related_name="leases")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.reviewer} has {self.task}"


class Unfinished(models.Model):
    """A review that was begun or skipped. Only its reviewer sees the ratings and the text."""

    task = models.ForeignKey("Task", models.CASCADE, related_name="unfinished")
    reviewer = models.ForeignKey("User", models.CASCADE, related_name="unfinished")
    ratings = models.JSONField(default=dict)
    reason = models.TextField(blank=True)
    skipped = models.BooleanField(default=False)
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "task"], name="one_unfinished_review")]

    def __str__(self) -> str:
        return f"{self.reviewer} on {self.task}"


class PolicyVersion(models.Model):
    """How the team reviews. The latest row holds."""

    data = OrderedJSONField()  # Targets are shown in the order in which they were set.

    def __str__(self) -> str:
        return f"policy {self.pk}"
