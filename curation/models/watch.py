from django.db import models


class Watch(models.Model):
    """When the decay watch runs. There is at most one row."""

    every = models.DurationField(null=True, help_text="Null while it is off.")
    options = models.JSONField(default=dict, help_text="Of each scheduled round.")
    last_at = models.DateTimeField(null=True, help_text="When it last queued a round.")

    def __str__(self) -> str:
        return f"every {self.every}" if self.every else "off"


class Recheck(models.Model):
    """What one round of the watch found of a task, as releases hold it."""

    class State(models.TextChoices):
        HOLDS = "holds"
        DECAYED = "decayed"
        UNKNOWN = "unknown"

    job = models.ForeignKey("Job", models.PROTECT, related_name="rechecks")
    task = models.ForeignKey("Task", models.PROTECT, related_name="+")
    released = models.ForeignKey("Verification", models.PROTECT, related_name="rechecks")
    found = models.ForeignKey("Verification", models.PROTECT, related_name="+")
    state = models.CharField(max_length=8, choices=State)
    reason = models.CharField(max_length=32, blank=True)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "task", "released"], name="one_recheck_a_round")]

    def __str__(self) -> str:
        return f"{self.task}: {self.state}"
