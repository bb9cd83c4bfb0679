from tests.curation.review.conftest import admin, first, repository  # noqa: F401
