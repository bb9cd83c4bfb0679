from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST, require_safe

from curation.services import accounts


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def sign_in(request: HttpRequest) -> HttpResponse:
    return redirect("repositories") if request.user.is_authenticated else render(request, "sign_in.html")


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := accounts.use_sign_in_link(secret):
        auth.login(request, user)
    if request.user.is_authenticated:
        return redirect("repositories")
    return render(request, "sign_in.html", {"spent": True}, status=403)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")
