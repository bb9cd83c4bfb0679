from django.db import models


class SpotReview(models.Model):
    """A batch of tasks, judged by a random sample of it."""

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        ABANDONED = "abandoned"

    repository = models.ForeignKey("Repository", models.PROTECT, null=True, related_name="+")
    language = models.CharField(max_length=16, blank=True)
    source = models.CharField(max_length=16, blank=True)
    seed = models.BigIntegerField()
    batch_size = models.PositiveIntegerField()
    limit = models.FloatField(help_text="The team's limit on the fault rate when the sample was drawn.")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    accepted = models.PositiveIntegerField(default=0, help_text="Tasks that were accepted unseen.")
    created_by = models.ForeignKey("User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"spot review {self.pk}"


class SpotMember(models.Model):
    """A task of the batch, as it was at the draw."""

    spot = models.ForeignKey(SpotReview, models.CASCADE, related_name="members", db_index=False)
    task = models.ForeignKey("Task", models.CASCADE, related_name="spot_members")
    revision = models.ForeignKey("Revision", models.CASCADE, related_name="+", db_index=False)
    sampled = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["spot", "sampled"], name="spot_sample")]

    def __str__(self) -> str:
        return f"{self.task} in {self.spot}"
