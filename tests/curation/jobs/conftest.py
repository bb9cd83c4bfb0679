import pytest

from curation.jobs import broker
from curation.models import Repository


@pytest.fixture
def repository(transactional_db):
    with broker.app.connection_for_write() as connection:
        connection.default_channel.queue_purge(broker.QUEUE)
    return Repository.objects.create(name="one", location="/repositories/one")
