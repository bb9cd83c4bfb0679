from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def fill_in(apps: Any, schema_editor: Any) -> None:
    from harness import diffs
    from harness.statements.thin import thinness

    for finding in apps.get_model("curation", "Finding").objects.exclude(dismissed_by=None):
        finding.rulings.create(reviewer_id=finding.dismissed_by_id, state="dismissed")
        finding.state = "dismissed"
        finding.save()
    for task in apps.get_model("curation", "Task").objects.select_related("revision").iterator():
        revision = task.revision
        task.thin = bool(thinness(revision.statement))
        task.size = sum(file.added + file.removed for file in diffs.parse(bytes(revision.gold_patch)))
        task.draw = int(revision.code_hash[:8], 16) / 16**8
        task.opinions = revision.decisions.count()
        task.basis = "" if task.review == "pending" else "review"
        task.fault = "other" if task.review == "rejected" else ""
        task.save()


class Migration(migrations.Migration):

    dependencies = [
        ('curation', '0002_exit_code_only'),
    ]

    operations = [
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('action', models.CharField(db_index=True, max_length=32)),
                ('detail', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='FailedSignIn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.CharField(db_index=True, max_length=64)),
                ('at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('admin', 'Admin'), ('curator', 'Curator'), ('reviewer', 'Reviewer')], max_length=16)),
                ('secret_hash', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Lease',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('expires_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='PolicyVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Quarantine',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('test', models.TextField()),
                ('reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Ruling',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('open', 'Open'), ('confirmed', 'Confirmed'), ('dismissed', 'Dismissed')], max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name='Settlement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('basis', models.CharField(max_length=16)),
                ('verdict', models.CharField(choices=[('accept', 'Accept'), ('reject', 'Reject')], max_length=8)),
                ('reason', models.TextField()),
                ('settled_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='SpotMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sampled', models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name='SpotReview',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('language', models.CharField(blank=True, max_length=16)),
                ('source', models.CharField(blank=True, max_length=16)),
                ('seed', models.BigIntegerField()),
                ('batch_size', models.PositiveIntegerField()),
                ('limit', models.FloatField(help_text="The team's limit on the fault rate when the sample was drawn.")),
                ('state', models.CharField(choices=[('open', 'Open'), ('accepted', 'Accepted'), ('abandoned', 'Abandoned')], default='open', max_length=16)),
                ('accepted', models.PositiveIntegerField(default=0, help_text='Tasks that were accepted unseen.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Unfinished',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('ratings', models.JSONField(default=dict)),
                ('reason', models.TextField(blank=True)),
                ('skipped', models.BooleanField(default=False)),
                ('saved_at', models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.AlterModelOptions(
            name='finding',
            options={'ordering': ['start', 'end', 'pk']},
        ),
        migrations.RemoveConstraint(
            model_name='decision',
            name='one_decision_a_reviewer',
        ),
        migrations.AddField(
            model_name='apitoken',
            name='label',
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name='apitoken',
            name='used_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='decision',
            name='blind',
            field=models.BooleanField(default=False, help_text='Given unseen, so it counts in agreement figures.'),
        ),
        migrations.AddField(
            model_name='decision',
            name='ratings',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='decision',
            name='rubric',
            field=models.PositiveIntegerField(default=1, help_text='The version that the ratings answer.'),
        ),
        migrations.AddField(
            model_name='decision',
            name='stands',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='finding',
            name='author',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='finding',
            name='blind',
            field=models.BooleanField(default=False, help_text="Its author could not see the other reviewers' marks."),
        ),
        migrations.AddField(
            model_name='finding',
            name='code',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='finding',
            name='line',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='finding',
            name='origin',
            field=models.CharField(choices=[('screen', 'Screen'), ('model', 'Model'), ('person', 'Person')], default='screen', max_length=8),
        ),
        migrations.AddField(
            model_name='finding',
            name='orphaned',
            field=models.BooleanField(default=False, help_text='Its text is gone. `revision` is the last that had it.'),
        ),
        migrations.AddField(
            model_name='finding',
            name='path',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='finding',
            name='side',
            field=models.CharField(blank=True, max_length=3),
        ),
        migrations.AddField(
            model_name='finding',
            name='state',
            field=models.CharField(choices=[('open', 'Open'), ('confirmed', 'Confirmed'), ('dismissed', 'Dismissed')], default='open', help_text='By all its rulings.', max_length=16),
        ),
        migrations.AddField(
            model_name='finding',
            name='target',
            field=models.CharField(choices=[('statement', 'Statement'), ('gold', 'Gold'), ('test', 'Test')], default='statement', max_length=16),
        ),
        migrations.AddField(
            model_name='revision',
            name='author',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='revision',
            name='origin',
            field=models.CharField(choices=[('commit', 'Commit message'), ('edit', 'Edited'), ('redaction', 'Redacted'), ('tests', 'Drafted from the tests'), ('model', 'Drafted by a model')], default='commit', max_length=16),
        ),
        migrations.AddField(
            model_name='task',
            name='basis',
            field=models.CharField(blank=True, choices=[('review', 'Review'), ('adjudication', 'Adjudication'), ('spot', 'Spot'), ('bulk', 'Bulk')], max_length=16),
        ),
        migrations.AddField(
            model_name='task',
            name='draw',
            field=models.FloatField(default=0, help_text="From 0 to 1. A task below the team's share gets several reviews."),
        ),
        migrations.AddField(
            model_name='task',
            name='fault',
            field=models.CharField(blank=True, help_text="The rubric's worst scale, on a rejected task.", max_length=16),
        ),
        migrations.AddField(
            model_name='task',
            name='known_answer',
            field=models.CharField(blank=True, help_text='The right verdict, on a calibration task.', max_length=8),
        ),
        migrations.AddField(
            model_name='task',
            name='known_reason',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='task',
            name='opinions',
            field=models.PositiveIntegerField(default=0, help_text='Decisions that stand. Never shown, for blindness.'),
        ),
        migrations.AddField(
            model_name='task',
            name='size',
            field=models.PositiveIntegerField(db_index=True, default=0, help_text='Lines that the fix adds or removes.'),
        ),
        migrations.AddField(
            model_name='task',
            name='thin',
            field=models.BooleanField(default=False, help_text='The statement says too little.'),
        ),
        migrations.AddField(
            model_name='user',
            name='is_active',
            field=models.BooleanField(default=True, help_text='Users are never deleted, as the audit trail names them.'),
        ),
        migrations.AlterField(
            model_name='decision',
            name='decided_at',
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name='finding',
            name='evidence',
            field=models.TextField(help_text="What it gives away, or a person's comment."),
        ),
        migrations.AlterField(
            model_name='finding',
            name='start',
            field=models.PositiveIntegerField(help_text='In code points: of the statement, or from the start of `line`.'),
        ),
        migrations.AlterField(
            model_name='job',
            name='kind',
            field=models.CharField(choices=[('mine', 'Mine'), ('verify', 'Verify'), ('investigate', 'Investigate'), ('repair', 'Repair')], max_length=16),
        ),
        migrations.AlterField(
            model_name='task',
            name='leaks',
            field=models.BooleanField(default=False, help_text='During a blind review, by the screen alone.'),
        ),
        migrations.AlterField(
            model_name='task',
            name='review',
            field=models.CharField(choices=[('pending', 'Pending'), ('accepted', 'Accepted'), ('rejected', 'Rejected'), ('disputed', 'Disputed')], default='pending', max_length=16),
        ),
        migrations.AddIndex(
            model_name='commit',
            index=models.Index(fields=['reason'], name='commit_tally'),
        ),
        migrations.AddIndex(
            model_name='finding',
            index=models.Index(fields=['state', 'origin', 'kind', 'severity'], name='finding_tally'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['review', 'verified', 'opinions'], name='task_queue'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('known_answer', ''), _negated=True), fields=['known_answer'], name='task_known_answer'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['language', 'source', 'verified', 'review', 'leaks', 'thin', 'basis', 'fault'], name='task_tally'),
        ),
        migrations.AddConstraint(
            model_name='decision',
            constraint=models.UniqueConstraint(condition=models.Q(('stands', True)), fields=('revision', 'reviewer'), name='one_standing_decision'),
        ),
        migrations.AddField(
            model_name='event',
            name='actor',
            field=models.ForeignKey(help_text='Null: a command.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='event',
            name='task',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='events', to='curation.task'),
        ),
        migrations.AddField(
            model_name='invitation',
            name='created_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='lease',
            name='reviewer',
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='lease',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='leases', to='curation.task'),
        ),
        migrations.AddField(
            model_name='quarantine',
            name='created_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='quarantine',
            name='repository',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='quarantines', to='curation.repository'),
        ),
        migrations.AddField(
            model_name='ruling',
            name='finding',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rulings', to='curation.finding'),
        ),
        migrations.AddField(
            model_name='ruling',
            name='reviewer',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='settlement',
            name='curator',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='settlement',
            name='revision',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='settlements', to='curation.revision'),
        ),
        migrations.AddField(
            model_name='spotmember',
            name='revision',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='curation.revision'),
        ),
        migrations.AddField(
            model_name='spotmember',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='spot_members', to='curation.task'),
        ),
        migrations.AddField(
            model_name='spotreview',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='spotreview',
            name='repository',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.repository'),
        ),
        migrations.AddField(
            model_name='spotmember',
            name='spot',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='members', to='curation.spotreview'),
        ),
        migrations.AddField(
            model_name='unfinished',
            name='reviewer',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='unfinished', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='unfinished',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='unfinished', to='curation.task'),
        ),
        migrations.AddConstraint(
            model_name='quarantine',
            constraint=models.UniqueConstraint(fields=('repository', 'test'), name='one_quarantine_a_test'),
        ),
        migrations.AddConstraint(
            model_name='ruling',
            constraint=models.UniqueConstraint(fields=('finding', 'reviewer'), name='one_ruling_a_reviewer'),
        ),
        migrations.AddIndex(
            model_name='spotmember',
            index=models.Index(fields=['spot', 'sampled'], name='spot_sample'),
        ),
        migrations.AddConstraint(
            model_name='unfinished',
            constraint=models.UniqueConstraint(fields=('reviewer', 'task'), name='one_unfinished_review'),
        ),
        migrations.RunPython(fill_in),
        migrations.RemoveField(
            model_name='finding',
            name='dismissed_by',
        ),
    ]
