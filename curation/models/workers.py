from django.db import models


class Worker(models.Model):
    """A process that runs jobs. It keeps its own row fresh; the others delete the row once it is dead."""

    process = models.CharField(max_length=300, unique=True, help_text="As in the jobs that it holds.")
    name = models.CharField(max_length=300)
    home = models.CharField(max_length=64, help_text="A hash of its home's path.")
    slots = models.PositiveIntegerField()
    load = models.FloatField(default=0, help_text="Its machine's load average over a minute, for each core.")
    languages = models.JSONField(default=list)
    repositories = models.JSONField(default=list, help_text="The ids of those with an environment in its home.")
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
