import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('curation', '0012_ordered_json'),
    ]

    operations = [
        migrations.AddField(
            model_name='commit',
            name='job',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='curation.job'),
        ),
    ]
