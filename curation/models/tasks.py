from django.db import models

from harness import records


class Task(models.Model):
    """A candidate that was verified at least once, or imported. Rows are never deleted, so an id is never reused."""

    class Review(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        DISPUTED = "disputed"

    class Basis(models.TextChoices):
        """How a task came to be accepted or rejected. By the last two, nobody saw it."""

        REVIEW = "review"
        ADJUDICATION = "adjudication"
        SPOT = "spot"
        BULK = "bulk"

    STANDING = models.Q(verified=True) | models.Q(untried=True)
    """No run has rejected it, so it can be reviewed and accepted."""

    public_id = models.CharField(max_length=80, unique=True)
    repository = models.ForeignKey("Repository", models.PROTECT, related_name="tasks")
    language = models.CharField(max_length=16)
    source = models.CharField(max_length=16, default="real")
    origin = models.CharField(max_length=200, default="history")
    change_hash = models.CharField(max_length=64, db_index=True, help_text="The same for a change and its cherry-pick.")
    revision = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+")
    verification = models.ForeignKey("Verification", models.PROTECT, null=True, related_name="+")
    draw = models.FloatField(default=0, help_text="From 0 to 1. A task below the team's share gets several reviews.")
    known_answer = models.CharField(max_length=8, blank=True, help_text="The right verdict, on a calibration task.")
    known_reason = models.TextField(blank=True)

    # Derived from the current revision, verification, findings and decisions, so that lists can use them.
    verified = models.BooleanField(default=False)
    untried = models.BooleanField(default=False, help_text="Imported, and neither verified nor rejected by a run yet.")
    leaks = models.BooleanField(default=False, help_text="During a blind review, by the screen alone.")
    thin = models.BooleanField(default=False, help_text="The statement says too little.")
    size = models.PositiveIntegerField(default=0, db_index=True, help_text="Lines that the fix adds or removes.")
    files = models.PositiveIntegerField(default=0, help_text="Files of code that the fix changes.")
    places = models.PositiveIntegerField(default=0, help_text="Separate runs of code that the fix changes.")
    solve_rate = models.FloatField(null=True, help_text="The share of the scored patches that resolved it.")
    difficulty = models.CharField(max_length=8, default="easy")
    first_alike = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="The first of its group of near-duplicates."
    )
    weak = models.BooleanField(null=True, help_text="A wrong patch passes its tests. Null until that is audited.")
    unfair = models.BooleanField(null=True, help_text="Its tests need what the statement omits. Null until audited.")
    review = models.CharField(max_length=16, choices=Review, default=Review.PENDING)
    basis = models.CharField(max_length=16, choices=Basis, blank=True)
    fault = models.CharField(max_length=16, blank=True, help_text="The rubric's worst scale, on a rejected task.")
    opinions = models.PositiveIntegerField(default=0, help_text="Decisions that stand. Never shown, for blindness.")

    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["review", "verified", "opinions"], name="task_queue"),
            models.Index(fields=["known_answer"], name="task_known_answer", condition=~models.Q(known_answer="")),
            models.Index(fields=["review", "basis"], name="task_untried", condition=models.Q(untried=True)),
            # The overview counts the verified from this alone.
            models.Index(
                fields=["language", "source", "verified", "review", "leaks", "thin", "basis", "fault"],
                name="task_tally",
            ),
        ]

    def __str__(self) -> str:
        return self.public_id

    @property
    def standing(self) -> bool:
        return self.verified or self.untried

    @property
    def current(self) -> "Revision":
        """`revision` is null only inside the transaction that creates the task."""
        assert self.revision is not None
        return self.revision


class Revision(models.Model):
    """A task's content at one time. Never changed once written."""

    class Origin(models.TextChoices):
        """Where the statement comes from."""

        COMMIT = "commit", "Commit message"
        ISSUE = "issue", "Issue"
        FILE = "file", "From a file"
        DATASET = "dataset", "From a dataset"
        EDIT = "edit", "Edited"
        REDACTION = "redaction", "Redacted"
        TESTS = "tests", "Drafted from the tests"
        MODEL = "model", "Drafted by a model"
        CODE = "code", "Written from the removed code's interface"
        INTERFACE = "interface", "Interface added"

    task = models.ForeignKey(Task, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField(default=1)
    statement = models.TextField(blank=True)
    base_commit = models.CharField(max_length=64)
    fix_commit = models.CharField(max_length=64, blank=True)
    fixed_at = models.DateTimeField(null=True)
    bug_patch = models.BinaryField(default=b"")
    test_patch = models.BinaryField()
    gold_patch = models.BinaryField()
    code_hash = models.CharField(max_length=64, db_index=True)
    statement_hash = models.CharField(max_length=64)
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.COMMIT)
    author = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_revision_a_number")]

    def __str__(self) -> str:
        return f"{self.task} revision {self.number}"

    @staticmethod
    def patch_fields(prefix: str = "") -> list[str]:
        """The large columns, which lists defer. `prefix` is how their query reaches the revision."""
        return [f"{prefix}{kind}_patch" for kind in ("gold", "test", "bug")]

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
