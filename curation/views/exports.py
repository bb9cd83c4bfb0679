import json

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from curation.models import Release
from curation.services import downloads
from curation.services.exports import ExportOptions
from curation.views.common import render, signed_in
from curation.views.forms import ExportForm, checked
from harness.formats.writers import NATIVE, WRITERS


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    options = _options(request)
    releases = Release.objects.order_by("-pk").values_list("name", flat=True)
    context = {"options": options, "formats": WRITERS, "releases": releases, "preview": downloads.preview(options)}
    refusal = "" if downloads.may_download(options, signed_in(request)) else downloads.CURATORS_ONLY
    return render(request, "export.html", {**context, "refusal": refusal})


@require_safe
def download(request: HttpRequest) -> HttpResponseBase:
    return zip_response(downloads.export_zip(_options(request), signed_in(request)))


def zip_response(made: downloads.Download) -> FileResponse:
    headers = {"Patchmill-Warnings": json.dumps(made.warnings)} if made.warnings else {}
    return FileResponse(made.file, as_attachment=True, filename=made.name, headers=headers)


def _options(request: HttpRequest) -> ExportOptions:
    """Fields that no longer apply are still sent when the form changes to a release, or to another format."""
    values = checked(ExportForm(request.GET))
    if values["release"]:
        values = {name: values[name] for name in ("release", "format", "model_hosts")}
    values["format"] = values["format"] or NATIVE
    values["model_hosts"] = values["model_hosts"].replace(",", " ").split() if values["format"] == "harbor" else ()
    return ExportOptions(**values)
