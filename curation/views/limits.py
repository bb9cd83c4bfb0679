"""What one request may ask of the server."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from curation.services import cloning
from curation.views.errors import too_large
from curation.views.middleware import Handler


def request_limits(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        largest, length = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, request.headers.get("Content-Length", "")
        # Each kind of upload has a limit of its own.
        if request.content_type != "multipart/form-data" and length.isdecimal() and int(length) > largest:
            return too_large(request)
        with cloning.on_behalf(lambda: _is_from_curator(request)):
            return get_response(request)

    return middleware


def _is_from_curator(request: HttpRequest) -> bool:
    """The API sets `auth` only once it has read the token."""
    return bool(getattr(getattr(request, "auth", request.user), "may_curate", False))
