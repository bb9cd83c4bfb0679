from django.db import models


class Event(models.Model):
    """One line of the audit trail. Never changed or removed."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey("User", models.PROTECT, null=True, related_name="+", help_text="Null: a command.")
    action = models.CharField(max_length=32, db_index=True)
    task = models.ForeignKey("Task", models.PROTECT, null=True, related_name="events")
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.action}: {self.detail}"
