from django.db import models


class Attempt(models.Model):
    """What became of one injected bug or removed feature. It is to them what a Commit is to mining."""

    WHOLE = "environment"
    """The `kind` of a row that stands for a commit on which no feature could be tried."""

    class Method(models.TextChoices):
        """Also the `origin` of its task."""

        INJECTION = "injection", "Injected bug"
        REMOVAL = "feature_removal", "Removed feature"

    repository = models.ForeignKey("Repository", models.CASCADE, related_name="attempts")
    method = models.CharField(max_length=16, choices=Method)
    key = models.CharField(max_length=64, help_text="The same whenever the same thing is tried on the same commit.")
    base_commit = models.CharField(max_length=64)
    kind = models.CharField(
        max_length=32, help_text="The kind of edit or plan. It gives the answer away: never export."
    )
    subject = models.TextField()
    language = models.CharField(max_length=16, blank=True)
    outcome = models.CharField(max_length=16)
    reason = models.CharField(max_length=32, blank=True)
    cause = models.CharField(max_length=32, blank=True, help_text="Finer than the reason, in the method's own terms.")
    detail = models.TextField(blank=True)
    conditions = models.CharField(
        max_length=64, blank=True, help_text="A hash of what, if it changes, is worth another try."
    )
    packed_record = models.BinaryField(default=b"", help_text="What else the method keeps.")
    seconds = models.FloatField(default=0)
    verification = models.ForeignKey("Verification", models.SET_NULL, null=True, related_name="+")
    task = models.OneToOneField("Task", models.SET_NULL, null=True, related_name="attempt")
    tried_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "method", "key"], name="one_attempt_a_key")]

    def __str__(self) -> str:
        return f"{self.method} {self.key[:10]}"
