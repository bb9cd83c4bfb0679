import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('curation', '0009_shared_storage'),
    ]

    operations = [
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('process', models.CharField(help_text='As in the jobs that it holds.', max_length=300, unique=True)),
                ('name', models.CharField(max_length=300)),
                ('home', models.CharField(help_text="A hash of its home's path.", max_length=64)),
                ('slots', models.PositiveIntegerField()),
                ('load', models.FloatField(default=0, help_text="Its machine's load average over a minute, for each core.")),
                ('languages', models.JSONField(default=list)),
                ('repositories', models.JSONField(default=list, help_text='The ids of those with an environment in its home.')),
                ('started_at', models.DateTimeField(auto_now_add=True)),
                ('seen_at', models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name='job',
            name='urgent',
            field=models.BooleanField(default=False, help_text='Someone waits for it, so it goes first.'),
        ),
        migrations.AddField(
            model_name='job',
            name='languages',
            field=models.JSONField(default=list, help_text='Those that it is known to run, commonest first.'),
        ),
        migrations.AddField(
            model_name='job',
            name='repositories',
            field=models.JSONField(default=list, help_text='The ids of those that it is known to work on.'),
        ),
        migrations.AddField(
            model_name='job',
            name='done_before',
            field=models.PositiveIntegerField(default=0, help_text='What `done` was when it was last claimed.'),
        ),
        migrations.AddField(
            model_name='job',
            name='queued_at',
            field=models.DateTimeField(default=django.utils.timezone.now, help_text='Its place in the queue.'),
        ),
    ]
