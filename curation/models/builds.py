from typing import Any

from django.db import models

from curation.models.packing import unpack


class Build(models.Model):
    """What one run of `build` last made of one repository. The run's folder has every attempt."""

    class Outcome(models.TextChoices):
        BUILT = "built"
        FAILED = "failed"
        REJECTED = "rejected"

    run_id = models.CharField(max_length=64)
    url = models.TextField(help_text="The record's `repository`.")
    repository = models.ForeignKey("Repository", models.CASCADE, null=True, related_name="builds")
    commit = models.CharField(max_length=64, blank=True)
    language = models.CharField(max_length=16, blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome)
    category = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True)
    environment_id = models.CharField(max_length=24, blank=True)
    image = models.CharField(max_length=200, blank=True)
    points = models.PositiveIntegerField(default=0)
    sandbox = models.CharField(max_length=16)
    seconds = models.FloatField(default=0)
    packed_record = models.BinaryField(help_text="Its line of environments.jsonl or failures.jsonl.")
    packed_log = models.BinaryField()
    finished_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [models.Index(fields=["run_id"], name="builds_of_a_run")]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.repository.name if self.repository else self.url

    @property
    def record(self) -> dict[str, Any]:
        return dict(unpack(self.packed_record))

    @property
    def log(self) -> str:
        return str(unpack(self.packed_log))
