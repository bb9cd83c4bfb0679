from dataclasses import fields
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from curation.services import downloads
from curation.services.gates import Gates
from curation.views.common import render
from curation.views.forms import ExportForm, checked


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    choice = _choice(request)
    return render(request, "export.html", choice | {"preview": downloads.preview(**choice)})


@require_safe
def download(request: HttpRequest) -> HttpResponseBase:
    file = downloads.export_zip(**_choice(request))
    return FileResponse(file, as_attachment=True, filename=downloads.FILE_NAME)


def _choice(request: HttpRequest) -> dict[str, Any]:
    values = checked(ExportForm(request.GET))
    gates = Gates(**{field.name: values.pop(field.name) for field in fields(Gates)})
    return values | {"gates": gates}
