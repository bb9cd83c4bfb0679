"""The team, its tokens, its policy and the audit trail."""

from typing import Any, get_args

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.models import Invitation, User
from curation.services import accounts, tokens, trail
from curation.services.review import settings
from curation.services.review.policy import Policy, Rules
from curation.views.common import filter_of, given, page_of, render, signed_in
from curation.views.plan import target_fields, targets_posted
from harness.errors import PatchmillError


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return _team(request)


def _team(request: HttpRequest, **secret: str) -> HttpResponse:
    """A new secret is shown in the answer itself, as a message would be stored in the session."""
    user = signed_in(request)
    context = {
        "people": User.objects.order_by("-is_active", "name"),
        "roles": User.Role.values[::-1],
        "invitations": accounts.invitations() if user.is_admin else (),
        "tokens": tokens.managed_by(user),
    }
    return render(request, "team/index.html", context | secret)


@require_POST
def invite(request: HttpRequest) -> HttpResponse:
    invitation, path = accounts.invite(request.POST.get("role", ""), signed_in(request))
    about = f"Send this link to the new {invitation.role}. It works once, within 7 days."
    return _team(request, secret=request.build_absolute_uri(path), about=about)


@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    accounts.require_admin(signed_in(request))
    accounts.revoke_invitation(get_object_or_404(Invitation, pk=pk), signed_in(request))
    return redirect("team")


@require_POST
def change_user(request: HttpRequest, pk: int) -> HttpResponse:
    active = {"true": True, "false": False}.get(request.POST.get("active", ""))
    accounts.change_user(
        get_object_or_404(User, pk=pk), signed_in(request), role=request.POST.get("role"), active=active
    )
    return redirect("team")


@require_POST
def sign_in_link(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    link = request.build_absolute_uri(accounts.sign_in_path(user, signed_in(request)))
    return _team(request, secret=link, about=f"This link signs {user} in once, within 24 hours.")


@require_POST
def create_token(request: HttpRequest) -> HttpResponse:
    _, secret = tokens.create(signed_in(request), request.POST.get("label", ""), signed_in(request))
    return _team(request, secret=secret, about="Copy the token now. It cannot be shown again.")


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    tokens.revoke(get_object_or_404(tokens.managed_by(signed_in(request)), pk=pk), signed_in(request))
    return redirect("team")


@require_http_methods(["GET", "HEAD", "POST"])
def policy(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        accounts.require_admin(signed_in(request))
        version = request.POST.get("version", "")
        settings.set_policy(
            _policy_values(request), signed_in(request), version=int(version) if version.isdecimal() else None
        )
        messages.success(request, "The policy is saved.")
        return redirect("policy")
    rules = Rules.now()
    context = {
        "rules": rules,
        "policy": rules.policy,
        "percents": {name: f"{getattr(rules.policy, name) * 100:g}" for name in ("share", "spot_limit")},
        "targets": target_fields(rules.policy),
    }
    return render(request, "team/policy.html", context)


def _policy_values(request: HttpRequest) -> dict[str, Any]:
    values: dict[str, Any] = given(request.POST, Policy)
    try:
        values |= {name: float(values[name]) / 100 for name in ("share", "spot_limit") if name in values}
    except ValueError as error:
        raise PatchmillError("Give the share and the limit as numbers, in percent.") from error
    return values | {"extra_reviewer": "extra_reviewer" in request.POST} | targets_posted(request)


@require_safe
def events(request: HttpRequest) -> HttpResponse:
    wanted = filter_of(request, trail.TrailFilter)
    context = {
        "page": page_of(request, trail.events(signed_in(request), wanted)),
        "wanted": wanted,
        "actions": sorted(get_args(trail.Action)),
    }
    return render(request, "team/trail.html", context)
