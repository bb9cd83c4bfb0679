from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError

from curation.api import (
    access,
    audits,
    builder,
    builds,
    comparisons,
    datasets,
    discover,
    environments,
    evaluations,
    exports,
    flaky,
    jobs,
    leaks,
    licences,
    plan,
    releases,
    repositories,
    reviews,
    runs,
    spot,
    statements,
    synthetic,
    tasks,
    team,
    watch,
    workers,
)
from curation.errors import UNSTORABLE, status_of
from harness.errors import PatchmillError

api = NinjaAPI(
    title="patchmill",
    version="1",
    urls_namespace="api",
    auth=access.ANY_USER,
    docs_url=None,
    docs_decorator=access.token_or_session,
)
for module in (
    *(repositories, discover, builder, builds, synthetic, jobs, workers),
    *(tasks, reviews, statements, audits, leaks, spot, flaky, team, runs, environments, exports),
    *(datasets, comparisons, releases, licences, plan, watch, evaluations),
):
    api.add_router("", module.router)
api.add_exception_handler(AuthenticationError, access.unauthorised)


@api.exception_handler(PatchmillError)
def refused(request: HttpRequest, error: object) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=status_of(error))


@api.exception_handler(DataError)
def unstorable(request: HttpRequest, error: object) -> HttpResponse:
    return refused(request, UNSTORABLE)
