import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0006_github")]

    operations = [
        migrations.CreateModel(
            name="Build",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.CharField(max_length=64)),
                ("url", models.TextField(help_text="The record's `repository`.")),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("language", models.CharField(blank=True, max_length=16)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("built", "Built"), ("failed", "Failed"), ("rejected", "Rejected")], max_length=16
                    ),
                ),
                ("category", models.CharField(blank=True, max_length=40)),
                ("error", models.TextField(blank=True)),
                ("environment_id", models.CharField(blank=True, max_length=24)),
                ("image", models.CharField(blank=True, max_length=200)),
                ("points", models.PositiveIntegerField(default=0)),
                ("sandbox", models.CharField(max_length=16)),
                ("seconds", models.FloatField(default=0)),
                ("packed_record", models.BinaryField(help_text="Its line of environments.jsonl or failures.jsonl.")),
                ("packed_log", models.BinaryField()),
                ("finished_at", models.DateTimeField(auto_now=True)),
                (
                    "repository",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="builds",
                        to="curation.repository",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run_id"], name="builds_of_a_run")],
            },
        ),
    ]
