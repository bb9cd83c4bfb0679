from functools import cached_property
from typing import Any

from django.db import models

from curation.models.packing import unpack
from harness import serialise
from harness.formats.published import BLOCKERS, Claim
from harness.records import Setup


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
    place = models.CharField(max_length=200, help_text="Its line or row in the file.")
    source_id = models.CharField(max_length=300, blank=True, db_index=True)
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.TextField(blank=True, help_text="Why it is an error or a duplicate.")
    lacks = models.JSONField(default=list, help_text="The parts of a task that the row does not give.")
    key = models.CharField(max_length=64, blank=True, db_index=True, help_text="The same when the row is read again.")
    earlier_id = models.CharField(
        max_length=300, blank=True, db_index=True, help_text="Of our own row: the id in the dataset that it came from."
    )
    task = models.ForeignKey(
        "Task", models.PROTECT, null=True, related_name="entries", help_text="The one it made, or the one it repeats."
    )
    packed_claim = models.BinaryField(default=b"")
    packed_earlier_claim = models.BinaryField(default=b"")
    packed_setup = models.BinaryField(default=b"", help_text="Only our own rows have one.")
    packed_fields = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.source_id or self.place

    @cached_property
    def claim(self) -> Claim:
        return _claim(self.packed_claim)

    @property
    def first_id(self) -> str:
        """With `first_claim`: as the first dataset gave it, however many of our exports lie between."""
        return self.earlier_id if self.packed_setup else self.source_id

    @property
    def first_claim(self) -> Claim:
        return _claim(self.packed_earlier_claim) if self.packed_setup else self.claim

    @property
    def setup(self) -> Setup | None:
        return serialise.load(Setup, unpack(self.packed_setup)) if self.packed_setup else None

    @property
    def blockers(self) -> list[str]:
        """What it lacks that the contract cannot run without."""
        return [each for each in self.lacks if each in BLOCKERS]

    @property
    def fields(self) -> dict[str, Any]:
        return unpack(self.packed_fields) if self.packed_fields else {}


def _claim(packed: bytes | memoryview) -> Claim:
    """Not through pydantic, which refuses the surrogates that a test's id can hold."""
    lists = unpack(packed) if packed else {}
    return Claim(tuple(lists.get("fail_to_pass", ())), tuple(lists.get("pass_to_pass", ())))
