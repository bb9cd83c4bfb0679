from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from curation.views.common import render
from harness import wording

API_PREFIX = "/api/"
PLAIN_TEXT = "text/plain; charset=utf-8"


def error_page(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    """A whole page, or only the words when htmx asked: the page's script shows them."""
    if request.path.startswith(API_PREFIX):
        return JsonResponse({"detail": message}, status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(message, status=status, content_type=PLAIN_TEXT)
    context = {"status": status, "title": title, "message": message}
    return render(request, "error.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return too_large(request)
    message = "Bad request. To reach this server by another name, add that name to PATCHMILL_ALLOWED_HOSTS."
    return HttpResponse(message, status=400, content_type=PLAIN_TEXT)


def too_large(request: HttpRequest) -> HttpResponse:
    message = (
        f"A request can have at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields, "
        f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, and {wording.size(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)} "
        "apart from its files. Send less at once."
    )
    return error_page(request, 413, "That is too large", message)


def forbidden(request: HttpRequest, exception: PermissionDenied) -> HttpResponse:
    return error_page(request, 403, "Not allowed", str(exception) or "Your role does not allow this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(request, 403, "The form has expired", "Go back, reload the page and send it again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    title, message = "Something went wrong", "The fault is in patchmill. The server's output has the details."
    if request.path.startswith(API_PREFIX) or request.headers.get("HX-Request"):
        return error_page(request, 500, title, message)
    # Rendered without the request, since reading its user needs the database, which may be what failed.
    context = {"status": 500, "title": title, "message": message}
    return HttpResponse(render_to_string("error.html", context), status=500)
