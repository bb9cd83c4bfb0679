from django.http import FileResponse, HttpRequest
from ninja import Router

from curation.services import downloads
from curation.services.gates import Gates

router = Router(tags=["export"])


@router.get("/export")
def download_export(
    request: HttpRequest,
    status: downloads.ExportStatus = "accepted",
    keep_leaks: bool = False,
    keep_exit_code: bool = False,
    require_strong: bool = False,
    require_fair: bool = False,
    one_per_group: bool = False,
) -> FileResponse:
    """The dataset as a zip file. Its `left-out.txt`, if there is one, says which tasks are missing and why."""
    file = downloads.export_zip(status, keep_leaks, keep_exit_code, Gates(require_strong, require_fair, one_per_group))
    return FileResponse(file, as_attachment=True, filename=downloads.FILE_NAME)
