from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work in the background. The row is the truth; the broker only says that there is a row to look at."""

    class Kind(models.TextChoices):
        MINE = "mine"
        VERIFY = "verify"
        INVESTIGATE = "investigate"
        REPAIR = "repair"
        DISCOVER = "discover"
        BUILD = "build"
        INJECT = "inject"
        GENERATE = "generate"
        AUDIT = "audit"
        IMPORT = "import"
        RELEASE = "release"
        PUSH = "push"
        LICENCES = "licences"
        WATCH = "watch"
        EVALUATE = "evaluate"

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
    urgent = models.BooleanField(default=False, help_text="Someone waits for it, so it goes first.")
    languages = models.JSONField(default=list, help_text="Those that it is known to run, commonest first.")
    repositories = models.JSONField(default=list, help_text="The ids of those that it is known to work on.")

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    claim = models.CharField(max_length=32, blank=True, help_text="Names the one execution that owns the job.")
    process = models.CharField(max_length=300, blank=True, help_text="The machine and process of the claim.")
    foreground = models.BooleanField(default=False, help_text="Run by a command, never by a worker.")
    cancel_requested = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    remarks = models.TextField(blank=True, help_text="What to know of work that went well, such as why it ended early.")

    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    done_before = models.PositiveIntegerField(default=0, help_text="What `done` was when it was last claimed.")
    activity = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    queued_at = models.DateTimeField(default=timezone.now, help_text="Its place in the queue.")
    not_before = models.DateTimeField(null=True, help_text="When a rate limit that it met is over.")
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository"],
                condition=models.Q(kind="mine", state="running"),
                name="one_mining_a_repository",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)
