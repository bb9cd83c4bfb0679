from functools import cached_property

from django.db import models

from curation.models.packing import unpack
from harness import records, serialise


class Verification(models.Model):
    """One try of the contract on one candidate."""

    code_hash = models.CharField(max_length=64, db_index=True)
    outcome = models.CharField(max_length=16)
    reason = models.CharField(max_length=32, blank=True)
    detail = models.TextField(blank=True)
    environment = models.ForeignKey("Environment", models.PROTECT, null=True, related_name="verifications")
    job = models.ForeignKey(
        "Job", models.SET_NULL, null=True, related_name="+", help_text="If a verify job made it, so that it can resume."
    )
    packed_evidence = models.BinaryField()
    fail_to_pass_count = models.PositiveIntegerField(default=0)
    pass_to_pass_count = models.PositiveIntegerField(default=0)
    exit_code_only = models.BooleanField(default=False, help_text="Repeats that label, so that exports can filter.")
    cores = models.PositiveIntegerField(default=0, help_text="Some tests skip or fail on a smaller machine.")
    build_cpu_seconds = models.FloatField(default=0)
    log = models.FileField(max_length=200, blank=True, help_text="Output of the install and build steps.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"verification {self.pk}: {self.outcome}"

    @cached_property
    def evidence(self) -> records.Evidence:
        return serialise.load(records.Evidence, unpack(self.packed_evidence))


class Run(models.Model):
    """One run of the tests in a fresh workspace."""

    verification = models.ForeignKey(Verification, models.CASCADE, related_name="runs")
    side = models.CharField(max_length=16)
    early = models.BooleanField(default=False, help_text="The first look at the changed test files alone.")
    problem = models.TextField(blank=True, help_text="Why the tests could not be run, if so.")
    seconds = models.FloatField()
    cpu_seconds = models.FloatField()
    packed_record = models.BinaryField()
    log = models.FileField(max_length=200, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"run {self.pk} ({self.side})"

    @cached_property
    def record(self) -> records.Run:
        """The per-test results. The log is in `log`, not here."""
        return serialise.load(records.Run, unpack(self.packed_record))


class Score(models.Model):
    """A remembered grade. The key covers the task's code and lists, the patch, the environment and the grader."""

    key = models.CharField(max_length=64, unique=True)
    code_hash = models.CharField(max_length=64, db_index=True)
    verdict = models.CharField(max_length=16)
    packed_grade = models.BinaryField()
    log = models.FileField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"score {self.pk}: {self.verdict}"

    @cached_property
    def grade(self) -> records.Grade:
        return serialise.load(records.Grade, unpack(self.packed_grade))


class Answer(models.Model):
    """One model's patch for one task. It counts once towards the solve rate, however often it is scored."""

    task = models.ForeignKey("Task", models.CASCADE, related_name="answers")
    key = models.CharField(max_length=64, help_text="A hash of the model's name and the patch.")
    method = models.CharField(max_length=8, default="unstated")
    resolved = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_answer_a_key")]

    def __str__(self) -> str:
        return f"answer {self.pk}"
