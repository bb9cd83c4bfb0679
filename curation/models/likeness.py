from django.db import models


class Trait(models.Model):
    """An index of what tasks have in common, so that a new one is compared with few others."""

    task = models.ForeignKey("Task", models.CASCADE, related_name="traits")
    key = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"trait {self.key}"
