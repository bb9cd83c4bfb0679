from functools import cached_property

from django.db import models
from django.db.models.functions import Lower

from curation.models.packing import unpack
from harness import records, serialise


class Evaluation(models.Model):
    """What users call a run: one model or agent's attempts at a fixed set of tasks."""

    class Method(models.TextChoices):
        AGENT = "agent", "By an agent, in the task's environment"
        ROW = "row", "From the public row"
        UNSTATED = "unstated", "Method not stated"

    name = models.CharField(max_length=100, unique=True)
    release = models.ForeignKey("Release", models.PROTECT, null=True, related_name="evaluations")
    model = models.CharField(max_length=200, blank=True)
    agent = models.TextField(blank=True, help_text="Its command, or its name if it ran elsewhere.")
    method = models.CharField(max_length=8, choices=Method)
    attempts = models.PositiveIntegerField(help_text="At each task.")
    solver = models.JSONField(null=True, help_text="How its patches are made here. Never shown: it may hold secrets.")
    created_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="one_evaluation_a_name")]

    def __str__(self) -> str:
        return self.name


class Sample(models.Model):
    """One attempt of a run at one task, as that was when the run took it. Its patch, once there, never changes."""

    WAITING = "waiting"
    MISSING = "missing"
    """A file had no prediction for it."""
    LARGE = ("patch", "packed_grade")

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="samples")
    task = models.ForeignKey("Task", models.PROTECT, related_name="samples")
    revision = models.ForeignKey("Revision", models.PROTECT, related_name="samples")
    verification = models.ForeignKey("Verification", models.PROTECT, related_name="+")
    attempt = models.PositiveIntegerField()

    verdict = models.CharField(max_length=16, default=WAITING)
    detail = models.TextField(blank=True)
    introduced_bug = models.BooleanField(default=False)
    tampered = models.BooleanField(default=False)
    is_check = models.BooleanField(default=False, help_text="The gold or the empty patch, and no model's.")
    distance = models.TextField(blank=True, help_text="Why it is far from gold, if it resolved and is.")

    ending = models.CharField(max_length=16, blank=True, help_text="How its solver ended, if that ran here.")
    remark = models.TextField(blank=True, help_text="What to know of that, such as why it did not finish.")
    seconds = models.FloatField(null=True)
    tokens_in = models.PositiveBigIntegerField(null=True)
    tokens_out = models.PositiveBigIntegerField(null=True)
    dollars = models.FloatField(null=True)
    transcript = models.FileField(max_length=200, blank=True)
    log = models.FileField(max_length=200, blank=True)

    # Last, as SQLite reads a row up to the last column that a query needs.
    packed_grade = models.BinaryField(null=True)
    patch = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "task", "attempt"], name="one_sample_an_attempt")]

    def __str__(self) -> str:
        return f"{self.task}, attempt {self.attempt} of {self.evaluation}"

    @cached_property
    def grade(self) -> records.Grade | None:
        """Its log is in `log`, not here."""
        return serialise.load(records.Grade, unpack(self.packed_grade)) if self.packed_grade else None


class Suspect(models.Model):
    """A task that the runs cast doubt on. An open one goes when its evidence does."""

    class Kind(models.TextChoices):
        FAR = "far", "Resolved far from gold"
        UNSOLVED = "unsolved", "No run solves it"
        TRIVIAL = "trivial", "Every run solves it"

    class State(models.TextChoices):
        OPEN = "open"
        KEPT = "kept"
        REJECTED = "rejected"

    task = models.ForeignKey("Task", models.PROTECT, related_name="suspicions")
    revision = models.ForeignKey("Revision", models.PROTECT, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind)
    evidence = models.TextField()
    grounds = models.JSONField(default=list, help_text="Hashes of the patches far from gold. A new one reopens it.")
    state = models.CharField(max_length=8, choices=State, default=State.OPEN, db_index=True)
    reason = models.TextField(blank=True)
    ruled_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    ruled_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "kind"], name="one_suspect_a_kind")]

    def __str__(self) -> str:
        return f"{self.task}: {self.kind}"
