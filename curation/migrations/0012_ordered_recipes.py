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
    ]
