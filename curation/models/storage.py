from django.db import models


class Chunk(models.Model):
    """Part of a file in team mode's shared storage."""

    name = models.CharField(max_length=500)
    number = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    content = models.BinaryField()
    stored_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_chunk_a_number")]
        indexes = [models.Index(fields=["name"], name="chunk_folder", opclasses=["varchar_pattern_ops"])]

    def __str__(self) -> str:
        return f"{self.name}, part {self.number}"
