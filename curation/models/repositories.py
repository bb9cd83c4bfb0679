from django.db import models

from curation.models.fields import OrderedJSONField
from harness import records, serialise


class Repository(models.Model):
    name = models.CharField(max_length=500, help_text="owner/name, a URL or the folder's name; never a path.")
    location = models.CharField(max_length=2000, unique=True, help_text="Where it is fetched from.")
    restricted = models.BooleanField(
        default=False, db_default=False, help_text="A team's user or a dataset gave the location, and no operator."
    )
    override = models.TextField(blank=True, help_text="The curator's changes to the rule-made recipe, as TOML.")
    private = models.BooleanField(default=False, help_text="As its host last said.")
    open_to_all = models.BooleanField(default=False, help_text="Its address last answered with no credentials.")
    declared_public = models.BooleanField(null=True, help_text="A curator's word on whether anyone can read it.")
    model_allowed = models.BooleanField(null=True, help_text="A curator's choice. Without one, only if not private.")
    builder_limits = models.JSONField(default=dict, help_text="Those that differ from the defaults.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def may_go_to_model(self) -> bool:
        return not self.private if self.model_allowed is None else self.model_allowed


class Environment(models.Model):
    """A recipe with its lock. The built copy on disk is only a cache of this."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="environments")
    key = models.CharField(max_length=64)
    data = OrderedJSONField()  # A recipe's variables may name earlier ones.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_environment_a_key")]

    def __str__(self) -> str:
        return self.key[:12]

    @property
    def setup(self) -> records.Setup:
        return serialise.load(records.Setup, self.data)


class Quarantine(models.Model):
    """A flaky test that the repository's tasks are verified without."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="quarantines")
    test = models.TextField()
    reason = models.TextField(blank=True)
    created_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "test"], name="one_quarantine_a_test")]

    def __str__(self) -> str:
        return self.test


class Commit(models.Model):
    """What mining made of one commit."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    subject = models.TextField()
    committed_at = models.DateTimeField()
    language = models.CharField(max_length=16, blank=True)
    outcome = models.CharField(max_length=16)
    reason = models.CharField(max_length=32, blank=True)
    detail = models.TextField(blank=True)
    conditions = models.CharField(
        max_length=64, blank=True, help_text="A hash of what, if it changes, is worth another try."
    )
    verification = models.ForeignKey("Verification", models.SET_NULL, null=True, related_name="+")
    task = models.OneToOneField("Task", models.SET_NULL, null=True, related_name="commit")
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+", db_index=False)
    mined_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "sha"], name="one_row_a_commit")]
        indexes = [models.Index(fields=["reason"], name="commit_tally")]

    def __str__(self) -> str:
        return self.sha[:10]
