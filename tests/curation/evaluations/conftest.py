from tests.curation.services.conftest import mined  # noqa: F401
from tests.curation.views.conftest import admin, repository, reviewer  # noqa: F401
