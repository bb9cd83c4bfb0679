import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0007_builds")]

    operations = [
        migrations.AddField(
            model_name='repository',
            name='builder_limits',
            field=models.JSONField(default=dict, help_text='Those that differ from the defaults.'),
        ),
        migrations.CreateModel(
            name='BuilderSession',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sha', models.CharField(max_length=64)),
                ('committed_at', models.DateTimeField()),
                ('model', models.CharField(max_length=200)),
                ('ending', models.CharField(max_length=16)),
                ('detail', models.TextField(blank=True)),
                ('figures', models.JSONField(help_text='Rounds, time, tokens and cost.')),
                ('packed_record', models.BinaryField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('repository', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='builder_sessions', to='curation.repository')),
            ],
        ),
    ]
