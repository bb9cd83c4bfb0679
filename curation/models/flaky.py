from functools import cached_property

from django.db import models

from curation.models.packing import unpack
from harness import serialise
from harness.flaky.records import CAUSE_TITLES, Cause, Diagnosis


class FlakyTest(models.Model):
    """A test whose history is kept: it has flipped, or was quarantined or investigated."""

    repository = models.ForeignKey("Repository", models.CASCADE, related_name="flaky_tests")
    test = models.TextField()
    key = models.CharField(max_length=64, help_text="A hash of the id, which can be too long for an index.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_history_a_test")]

    def __str__(self) -> str:
        return self.test


class Observation(models.Model):
    """What one such test did in one verification. It repeats the runs, so that pages need not unpack them."""

    test = models.ForeignKey(FlakyTest, models.CASCADE, related_name="observations")
    verification = models.ForeignKey("Verification", models.CASCADE, related_name="observations")
    runs = models.JSONField(help_text="The id, side and status of each of the contract's runs.")
    pairs = models.PositiveSmallIntegerField(help_text="Sides on which it gave a result twice.")
    flips = models.PositiveSmallIntegerField(help_text="Pairs whose results differ.")
    blamed = models.BooleanField(help_text="The verification was rejected because of it.")
    repaired = models.BooleanField(help_text="It fails before the fix and can pass after, so no quarantine applies.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["test", "verification"], name="one_observation_a_try")]

    def __str__(self) -> str:
        return f"test {self.test_id} in verification {self.verification_id}"


class Reading(models.Model):
    """How far a verification has been turned into observations."""

    verification = models.OneToOneField("Verification", models.CASCADE, primary_key=True, related_name="reading")
    last_test = models.PositiveBigIntegerField(help_text="It was read for the flaky tests up to this id.")

    def __str__(self) -> str:
        return f"verification {self.pk} up to test {self.last_test}"


class Investigation(models.Model):
    """The result of rerunning a test under changed conditions."""

    test = models.ForeignKey(FlakyTest, models.CASCADE, related_name="investigations")
    commit = models.ForeignKey("Commit", models.CASCADE, related_name="+")
    side = models.CharField(max_length=16)
    job = models.OneToOneField("Job", models.SET_NULL, null=True, related_name="investigation")
    cause = models.CharField(max_length=16)
    packed_diagnosis = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"investigation {self.pk}: {self.cause}"

    @property
    def title(self) -> str:
        return CAUSE_TITLES[Cause(self.cause)]

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return serialise.load(Diagnosis, unpack(self.packed_diagnosis))
