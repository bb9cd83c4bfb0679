import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0005_sources")]

    operations = [
        migrations.CreateModel(
            name="Discovery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.CharField(max_length=64, unique=True)),
                ("search", models.JSONField()),
                ("summary", models.TextField()),
                ("left", models.JSONField(help_text="The queries still to make. Empty once the search is finished.")),
                ("matches", models.PositiveIntegerField(help_text="As GitHub first counted them.", null=True)),
                ("warnings", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GitHubLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("web_url", models.CharField(max_length=500)),
                ("name", models.CharField(max_length=201)),
                ("github_id", models.PositiveBigIntegerField()),
                ("private", models.BooleanField(help_text="As GitHub last said.")),
                (
                    "spans",
                    models.JSONField(
                        default=list, help_text="The stretches of update times that were read, newest first."
                    ),
                ),
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="github", to="curation.repository"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Discovered",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("github_id", models.PositiveBigIntegerField()),
                ("record", models.JSONField(help_text="Its line of repositories.jsonl.")),
                (
                    "repository",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="curation.repository",
                    ),
                ),
                (
                    "discovery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="curation.discovery"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("discovery", "github_id"), name="one_result_a_repository")
                ],
            },
        ),
        migrations.CreateModel(
            name="PullRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("merge_commit", models.CharField(blank=True, max_length=64)),
                ("began_at", models.DateTimeField()),
                ("merged_at", models.DateTimeField()),
                ("written", models.JSONField(help_text="The subject and the author's time of each of its commits.")),
                (
                    "closes",
                    models.JSONField(help_text="The repository and the number of each issue that it says it closes."),
                ),
                (
                    "issues",
                    models.JSONField(
                        help_text="Those of `closes` that were found. Null until they are read.", null=True
                    ),
                ),
                ("statement", models.TextField(blank=True, help_text="The issues as they read when the fix began.")),
                ("notes", models.JSONField(default=list)),
                ("warnings", models.JSONField(default=list)),
                (
                    "landed",
                    models.JSONField(
                        default=list, help_text="Its commits in the clone, oldest first, once it is mined."
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pulls", to="curation.githublink"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="pulls",
                        to="curation.task",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("link", "number"), name="one_row_a_pull_request")],
            },
        ),
    ]
