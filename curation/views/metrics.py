import os

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from curation.services import tokens

_TEXT = "text/plain; charset=utf-8"
_NO_TOKEN = "Send `Authorization: Bearer TOKEN`, with PATCHMILL_METRICS_TOKEN or a token from `patchmill token NAME`.\n"


@login_not_required
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    if not _may_scrape(request):
        return HttpResponse(_NO_TOKEN, _TEXT, status=401, headers={"WWW-Authenticate": "Bearer"})
    from curation.services import metrics  # Most servers are never scraped.

    return HttpResponse(metrics.exposition(), f"{_TEXT}; version=0.0.4")


def _may_scrape(request: HttpRequest) -> bool:
    """A user's token also opens the gold patches, so a scraper can have one of its own."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token:
        return False
    own = os.environ.get("PATCHMILL_METRICS_TOKEN", "").strip()
    return constant_time_compare(token, own) or tokens.user_of(token) is not None
