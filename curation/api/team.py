from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from curation.api.access import ADMIN, caller
from curation.api.paging import Pages
from curation.api.schemas import Strict
from curation.models import ApiToken, Event, Invitation, User
from curation.services import accounts, tokens, trail

router = Router(tags=["team"])


class UserOut(Schema):
    id: int
    name: str
    role: User.Role
    active: bool = Field(alias="is_active")


class UserIn(Strict):
    role: User.Role | None = None
    active: bool | None = None


class InvitationIn(Strict):
    role: User.Role


class InvitationOut(Schema):
    id: int
    role: User.Role
    expires_at: datetime


class LinkOut(Schema):
    link: str


class NewInvitation(InvitationOut, LinkOut):
    pass


class TokenIn(Strict):
    label: str = ""


class TokenOut(Schema):
    id: int
    label: str
    user: str = Field(alias="user.name")
    created_at: datetime
    used_at: datetime | None


class NewToken(Schema):
    id: int
    token: str


class EventOut(Schema):
    id: int
    at: datetime
    actor: str | None = Field(None, alias="actor.name", description="Null for the command line.")
    action: str
    task: str | None = Field(None, alias="task.public_id")
    detail: str


@router.get("/me", response=UserOut)
def get_the_caller(request: HttpRequest) -> User:
    return caller(request)


@router.get("/users", response=list[UserOut])
@paginate(Pages)
def list_users(request: HttpRequest) -> QuerySet[User]:
    return User.objects.order_by("pk")


@router.patch("/users/{int:user_id}", response=UserOut, auth=ADMIN)
def change_user(request: HttpRequest, user_id: int, body: UserIn) -> User:
    return accounts.change_user(get_object_or_404(User, pk=user_id), caller(request), **body.model_dump())


@router.post("/users/{int:user_id}/link", response=LinkOut, auth=ADMIN)
def make_sign_in_link(request: HttpRequest, user_id: int) -> dict[str, str]:
    path = accounts.sign_in_path(get_object_or_404(User, pk=user_id), caller(request))
    return {"link": request.build_absolute_uri(path)}


@router.get("/invitations", response=list[InvitationOut], auth=ADMIN)
@paginate(Pages)
def list_invitations(request: HttpRequest) -> QuerySet[Invitation]:
    return accounts.invitations()


@router.post("/invitations", response=NewInvitation, auth=ADMIN)
def invite(request: HttpRequest, body: InvitationIn) -> dict[str, Any]:
    made, path = accounts.invite(body.role, caller(request))
    return {"id": made.pk, "role": made.role, "expires_at": made.expires_at, "link": request.build_absolute_uri(path)}


@router.delete("/invitations/{int:invitation_id}", response={204: None}, auth=ADMIN)
def revoke_invitation(request: HttpRequest, invitation_id: int) -> Status[None]:
    accounts.revoke_invitation(get_object_or_404(Invitation, pk=invitation_id), caller(request))
    return Status(204, None)


@router.get("/tokens", response=list[TokenOut])
@paginate(Pages)
def list_tokens(request: HttpRequest) -> QuerySet[ApiToken]:
    return tokens.managed_by(caller(request))


@router.post("/tokens", response=NewToken)
def create_token(request: HttpRequest, body: TokenIn) -> dict[str, Any]:
    token, secret = tokens.create(caller(request), body.label, caller(request))
    return {"id": token.pk, "token": secret}


@router.delete("/tokens/{int:token_id}", response={204: None})
def revoke_token(request: HttpRequest, token_id: int) -> Status[None]:
    tokens.revoke(get_object_or_404(tokens.managed_by(caller(request)), pk=token_id), caller(request))
    return Status(204, None)


@router.get("/trail", response=list[EventOut])
@paginate(Pages)
def list_events(request: HttpRequest, wanted: Query[trail.TrailFilter]) -> QuerySet[Event]:
    return trail.events(caller(request), wanted)
