from django.db import models


class Job(models.Model):
    """Work in the background. The row is the truth; the broker only says that there is a row to look at."""

    class Kind(models.TextChoices):
        MINE = "mine"
        VERIFY = "verify"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=16, choices=Kind)
    repository = models.ForeignKey("Repository", models.CASCADE, null=True, related_name="jobs")
    options = models.JSONField(default=dict)
    created_by = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    claim = models.CharField(
        max_length=32, blank=True, help_text="Names the one execution that owns the job."
    )
    cancel_requested = models.BooleanField(default=False)
    error = models.TextField(blank=True)

    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    activity = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)
