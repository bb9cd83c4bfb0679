from django.db import migrations

import curation.models.fields


class Migration(migrations.Migration):

    dependencies = [
        ('curation', '0011_restricted_cloning'),
    ]

    operations = [
        migrations.AlterField(
            model_name='environment',
            name='data',
            field=curation.models.fields.OrderedJSONField(),
        ),
        migrations.AlterField(
            model_name='policyversion',
            name='data',
            field=curation.models.fields.OrderedJSONField(),
        ),
        migrations.AlterField(
            model_name='release',
            name='options',
            field=curation.models.fields.OrderedJSONField(default=dict, help_text='How its tasks were chosen.'),
        ),
        migrations.AlterField(
            model_name='release',
            name='summary',
            field=curation.models.fields.OrderedJSONField(default=dict, help_text='The figures on its card.'),
        ),
    ]
