from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST, require_safe

from curation.services import accounts
from curation.views.common import signed_in
from harness.errors import PatchmillError


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def sign_in(request: HttpRequest) -> HttpResponse:
    return redirect("repositories") if request.user.is_authenticated else render(request, "sign_in.html")


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := accounts.use_sign_in_link(secret, _address(request)):
        auth.login(request, user)
    if request.user.is_authenticated:
        return redirect("repositories" if signed_in(request).may_curate else "queue")
    return render(request, "sign_in.html", {"spent": True}, status=403)


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only sending the form uses the invitation up, so a chat program that previews the link does not."""
    invitation = accounts.find_invitation(secret, _address(request))
    if invitation is None:
        return render(request, "sign_in.html", {"spent": True}, status=403)
    error = ""
    if request.method == "POST":
        try:
            auth.login(request, accounts.join(invitation, request.POST.get("name", "")))
            return redirect("queue")
        except PatchmillError as refusal:
            error = str(refusal)
    return render(request, "team/join.html", {"invitation": invitation, "error": error}, status=400 if error else 200)


def _address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))[:64]


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")
