from django.db import models


class Audit(models.Model):
    """What is known of a task's tests. Each half holds only while its key is the task's: see services/audits.py."""

    task = models.OneToOneField("Task", models.CASCADE, related_name="audit")

    fairness_key = models.CharField(max_length=64, blank=True)
    packed_needs = models.BinaryField(default=b"", help_text="What the tests need, whatever the statement says.")
    by_patches = models.BooleanField(default=False, help_text="Fairness was judged without the starting state.")

    strength_key = models.CharField(max_length=64, blank=True)
    strength_version = models.CharField(max_length=16, blank=True)
    packed_strength = models.BinaryField(default=b"")

    error = models.TextField(blank=True, help_text="Why the last audit could not finish, if so.")
    audited_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"audit of task {self.task_id}"
