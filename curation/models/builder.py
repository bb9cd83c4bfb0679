from functools import cached_property

from django.db import models

from curation.models.packing import unpack
from harness import serialise
from harness.builder import records


class BuilderSession(models.Model):
    """One try of the agents on one commit. Those that verified are the repository's memory."""

    repository = models.ForeignKey("Repository", models.CASCADE, related_name="builder_sessions")
    sha = models.CharField(max_length=64)
    committed_at = models.DateTimeField()
    model = models.CharField(max_length=200)
    ending = models.CharField(max_length=16)
    detail = models.TextField(blank=True)
    figures = models.JSONField(help_text="Rounds, time, tokens and cost.")
    packed_record = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"builder session {self.pk}"

    @property
    def spent(self) -> records.Spent:
        return serialise.load(records.Spent, self.figures)

    @cached_property
    def record(self) -> records.Session:
        return serialise.load(records.Session, unpack(self.packed_record))
