from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from curation.services import downloads
from curation.views.common import render
from curation.views.forms import ExportForm, checked


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    choice = checked(ExportForm(request.GET))
    return render(request, "export.html", choice | {"preview": downloads.preview(**choice)})


@require_safe
def download(request: HttpRequest) -> HttpResponseBase:
    file = downloads.export_zip(**checked(ExportForm(request.GET)))
    return FileResponse(file, as_attachment=True, filename=downloads.FILE_NAME)
