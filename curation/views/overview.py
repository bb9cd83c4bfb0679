from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from curation.services.overview import overview
from curation.views.common import render


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "overview/index.html", {"overview": overview()})
