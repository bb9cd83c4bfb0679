from django.http import FileResponse, HttpRequest
from ninja import Query, Router

from curation.api.access import caller
from curation.services import downloads
from curation.services.exports import ExportOptions
from curation.views.exports import zip_response

router = Router(tags=["export"])


@router.get("/export")
def download_export(request: HttpRequest, options: Query[ExportOptions]) -> FileResponse:
    """The dataset as a zip file. Its `left-out.txt`, or a release's `contents.json`, says what is missing and why.

    One that holds all the files of a repository, as a bundle does, needs a curator.
    The header `Patchmill-Warnings`, if there is one, is a JSON list of texts.
    """
    return zip_response(downloads.export_zip(options, caller(request)))
