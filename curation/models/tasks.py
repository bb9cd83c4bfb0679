from django.db import models

from harness import records


class Task(models.Model):
    """A candidate that was verified at least once. Rows are never deleted, so an id is never reused."""

    class Review(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    public_id = models.CharField(max_length=80, unique=True)
    repository = models.ForeignKey("Repository", models.PROTECT, related_name="tasks")
    language = models.CharField(max_length=16)
    source = models.CharField(max_length=16, default="real")
    origin = models.CharField(max_length=200, default="history")
    change_hash = models.CharField(max_length=64, db_index=True, help_text="The same for a change and its cherry-pick.")
    revision = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+")
    verification = models.ForeignKey("Verification", models.PROTECT, null=True, related_name="+")

    # Derived from the current verification, findings and decisions, so that lists can filter on them.
    verified = models.BooleanField(default=False)
    leaks = models.BooleanField(default=False)
    review = models.CharField(max_length=16, choices=Review, default=Review.PENDING, db_index=True)

    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.public_id

    @property
    def current(self) -> "Revision":
        """`revision` is null only inside the transaction that creates the task."""
        assert self.revision is not None
        return self.revision


class Revision(models.Model):
    """A task's content at one time. Never changed once written."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField(default=1)
    statement = models.TextField(blank=True)
    base_commit = models.CharField(max_length=64)
    fix_commit = models.CharField(max_length=64, blank=True)
    fixed_at = models.DateTimeField(null=True)
    bug_patch = models.BinaryField(default=b"")
    test_patch = models.BinaryField()
    gold_patch = models.BinaryField()
    code_hash = models.CharField(max_length=64)
    statement_hash = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_revision_a_number")]

    def __str__(self) -> str:
        return f"{self.task} revision {self.number}"

    @property
    def candidate(self) -> records.Candidate:
        return records.Candidate(
            base_commit=self.base_commit,
            test_patch=bytes(self.test_patch),
            gold_patch=bytes(self.gold_patch),
            bug_patch=bytes(self.bug_patch),
            language=self.task.language,
            statement=self.statement,
            commit=self.fix_commit,
            date=self.fixed_at,
        )


class Finding(models.Model):
    """A span of the statement that the leak screen flagged. `start` and `end` count code points."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="findings")
    kind = models.CharField(max_length=16)
    severity = models.CharField(max_length=8)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    text = models.TextField()
    evidence = models.TextField()
    dismissed_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["start", "end"]

    def __str__(self) -> str:
        return f"{self.kind} {self.severity}: {self.text}"


class Decision(models.Model):
    class Verdict(models.TextChoices):
        ACCEPT = "accept"
        REJECT = "reject"

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="decisions")
    reviewer = models.ForeignKey("User", models.PROTECT, related_name="decisions")
    verdict = models.CharField(max_length=8, choices=Verdict)
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "reviewer"], name="one_decision_a_reviewer")]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.verdict}"
