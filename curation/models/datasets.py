from functools import cached_property
from typing import Any

from django.db import models

from curation.models.packing import unpack
from harness import serialise
from harness.formats.published import Claim


class Dataset(models.Model):
    """A file of tasks that was made elsewhere."""

    name = models.CharField(max_length=200, unique=True, help_text="Also the `origin` of its tasks. Never a path.")
    format = models.CharField(max_length=32)
    licence = models.CharField(max_length=200, blank=True, help_text="Its own terms, in SPDX. Blank if not known.")
    created_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Entry(models.Model):
    """What became of one row of a dataset. It is to an imported task what a Commit is to a mined one."""

    class Outcome(models.TextChoices):
        IMPORTED = "imported"
        DUPLICATE = "duplicate"
        ERROR = "error"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="entries")
    place = models.CharField(max_length=32, help_text="Its line or row in the file.")
    source_id = models.CharField(max_length=300, blank=True, db_index=True)
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.TextField(blank=True, help_text="Why it is an error or a duplicate.")
    lacks = models.JSONField(default=list, help_text="What verification needs and the row does not give.")
    task = models.ForeignKey(
        "Task", models.PROTECT, null=True, related_name="entries", help_text="The one it made, or the one it repeats."
    )
    packed_claim = models.BinaryField(default=b"")
    packed_setup = models.BinaryField(default=b"", help_text="Only our own rows have one.")
    packed_fields = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.source_id or self.place

    @cached_property
    def claim(self) -> Claim:
        return serialise.load(Claim, unpack(self.packed_claim)) if self.packed_claim else Claim()

    @property
    def fields(self) -> dict[str, Any]:
        return unpack(self.packed_fields) if self.packed_fields else {}
