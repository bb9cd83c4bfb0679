from django.db import models


class Discovery(models.Model):
    """One search of GitHub, and how far it has come."""

    run_id = models.CharField(max_length=64, unique=True)
    search = models.JSONField()
    summary = models.TextField()
    left = models.JSONField(help_text="The queries still to make. Empty once the search is finished.")
    matches = models.PositiveIntegerField(null=True, help_text="As GitHub first counted them.")
    warnings = models.JSONField(default=list)
    created_by = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"search {self.pk}"


class Discovered(models.Model):
    discovery = models.ForeignKey(Discovery, models.CASCADE, related_name="results")
    github_id = models.PositiveBigIntegerField()
    record = models.JSONField(help_text="Its line of repositories.jsonl.")
    repository = models.ForeignKey("Repository", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["discovery", "github_id"], name="one_result_a_repository")]

    def __str__(self) -> str:
        return str(self.record["full_name"])


class GitHubLink(models.Model):
    """What a repository is on GitHub, and how much of its pull requests has been read."""

    repository = models.OneToOneField("Repository", models.CASCADE, related_name="github")
    web_url = models.CharField(max_length=500)
    name = models.CharField(max_length=201)
    github_id = models.PositiveBigIntegerField()
    private = models.BooleanField(help_text="As GitHub last said.")
    spans = models.JSONField(default=list, help_text="The stretches of update times that were read, newest first.")

    def __str__(self) -> str:
        return self.name


class PullRequest(models.Model):
    link = models.ForeignKey(GitHubLink, models.CASCADE, related_name="pulls")
    number = models.PositiveIntegerField()
    title = models.TextField()
    merge_commit = models.CharField(max_length=64, blank=True)
    began_at = models.DateTimeField()
    merged_at = models.DateTimeField()
    written = models.JSONField(help_text="The subject and the author's time of each of its commits.")
    closes = models.JSONField(help_text="The repository and the number of each issue that it says it closes.")

    issues = models.JSONField(null=True, help_text="Those of `closes` that were found. Null until they are read.")
    statement = models.TextField(blank=True, help_text="The issues as they read when the fix began.")
    notes = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    landed = models.JSONField(default=list, help_text="Its commits in the clone, oldest first, once it is mined.")
    task = models.ForeignKey("Task", models.SET_NULL, null=True, related_name="pulls")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "number"], name="one_row_a_pull_request")]

    def __str__(self) -> str:
        return f"pull request {self.number}"

    @property
    def url(self) -> str:
        return f"{self.link.web_url}/{self.link.name}/pull/{self.number}"

    @property
    def subject(self) -> str:
        """As GitHub titles a squash. The leak screen reads the number from it."""
        return f"{' '.join(self.title.split())[:400]} (#{self.number})"
