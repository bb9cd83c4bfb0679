from django.db import models


class Finding(models.Model):
    """A span that the screen, a model or a person marked. It follows its text from one revision to the next."""

    class Origin(models.TextChoices):
        SCREEN = "screen"
        MODEL = "model"
        PERSON = "person"

    class Target(models.TextChoices):
        STATEMENT = "statement"
        GOLD = "gold"
        TEST = "test"

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"

    revision = models.ForeignKey("Revision", models.CASCADE, related_name="findings")
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.SCREEN)
    author = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=16)
    severity = models.CharField(max_length=8)
    target = models.CharField(max_length=16, choices=Target, default=Target.STATEMENT)
    start = models.PositiveIntegerField(help_text="In code points: of the statement, or from the start of `line`.")
    end = models.PositiveIntegerField()
    text = models.TextField()
    evidence = models.TextField(help_text="What it gives away, or a person's comment.")

    # The line of a patch that a span of the statement gives away, or that a span of the patch starts in.
    path = models.TextField(blank=True)
    side = models.CharField(max_length=3, blank=True)
    line = models.PositiveIntegerField(default=0)
    code = models.TextField(blank=True)

    state = models.CharField(max_length=16, choices=State, default=State.OPEN, help_text="By all its rulings.")
    orphaned = models.BooleanField(default=False, help_text="Its text is gone. `revision` is the last that had it.")
    blind = models.BooleanField(default=False, help_text="Its author could not see the other reviewers' marks.")

    class Meta:
        ordering = ["start", "end", "pk"]
        indexes = [models.Index(fields=["state", "origin", "kind", "severity"], name="finding_tally")]

    def __str__(self) -> str:
        return f"{self.kind} {self.severity}: {self.text}"


class Ruling(models.Model):
    """One person's word on a finding of the screen or a model."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="rulings")
    reviewer = models.ForeignKey("User", models.PROTECT, related_name="+")
    state = models.CharField(max_length=16, choices=Finding.State)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "reviewer"], name="one_ruling_a_reviewer")]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.state}"
