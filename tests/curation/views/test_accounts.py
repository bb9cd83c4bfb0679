import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from curation.models import ApiToken, Event, FailedSignIn, Invitation, SignInLink, User
from curation.services import accounts, tokens
from harness.errors import PatchmillError
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db


def test_a_link_signs_in_once(client):
    link = accounts.sign_in_path(accounts.owner())
    assert client.get(link).url == "/"
    assert client.get("/tasks/").status_code == 200
    assert client.get(link).url == "/"

    other = Client()
    assert "has been used" in other.get(link).text
    assert other.get("/tasks/").status_code == 302


def test_an_expired_link_explains_how_to_get_another(client):
    link = accounts.sign_in_path(accounts.owner())
    SignInLink.objects.update(expires_at=timezone.now())
    response = client.get(link)
    assert response.status_code == 403
    assert "patchmill user add NAME --role ROLE" in response.text


def test_signing_out_ends_the_session(admin):
    admin.post("/sign-out/")
    assert admin.get("/").url == "/sign-in/"


def test_adding_a_user_again_only_changes_the_role():
    first = accounts.add_user("one", "reviewer")
    second = accounts.add_user("one", "curator")
    assert (second.pk, second.role) == (first.pk, "curator")


@pytest.mark.parametrize(
    ("name", "role"), [(" ", "admin"), ("a\nb", "admin"), ("\udcff", "admin"), ("a" * 151, "admin"), ("a", "")]
)
def test_a_bad_name_or_role_is_refused(name, role):
    with pytest.raises(PatchmillError, match=r"name must be|no role"):
        accounts.add_user(name, role)


def test_the_owner_is_the_first_admin():
    accounts.add_user("one", "reviewer")
    first = accounts.add_user("two", "admin")
    accounts.add_user("three", "admin")
    assert accounts.owner() == first


def test_secrets_are_stored_only_as_hashes():
    owner = accounts.owner()
    token, link = tokens.create(owner)[1], accounts.sign_in_path(owner)
    assert tokens.user_of(token) == owner
    assert tokens.user_of(ApiToken.objects.get().secret_hash) is None
    assert SignInLink.objects.get().secret_hash not in link


def test_a_token_needs_a_user():
    with pytest.raises(PatchmillError, match="patchmill user add"):
        accounts.find_user("nobody")


def shown_secret(response):
    return re.search(r'id="secret"[^>]* value="(?:http://testserver)?([^"]+)"', response.text)[1]


def test_an_invitation_admits_one_person_in_its_role_and_survives_a_preview(admin, client):
    link = shown_secret(admin.post("/team/invitations/", {"role": "curator"}))
    assert "Join as curator" in Client().get(link).text
    for taken in ("ADMIN", "admin\t", "\u00a0admin"):
        assert "That name is taken" in client.post(link, {"name": taken}).text
    assert "name must be" in client.post(link, {"name": " "}).text
    assert client.post(link, {"name": "new"}).url == "/review/"
    assert client.get("/tasks/").context["user"].role == "curator"
    assert Client().post(link, {"name": "another"}).status_code == 403
    assert User.objects.count() == 2


def test_an_invitation_ends_when_it_expires_is_revoked_or_its_admin_leaves(client):
    first, second = accounts.add_user("one", "admin"), accounts.add_user("two", "admin")
    (expired, one), (revoked, two), (_, three) = (accounts.invite("admin", by) for by in (first, first, second))
    Invitation.objects.filter(pk=expired.pk).update(expires_at=timezone.now())
    accounts.revoke_invitation(revoked, first)
    accounts.change_user(second, first, role="reviewer")
    assert [client.get(link).status_code for link in (one, two, three)] == [403] * 3


def test_wrong_links_throttle_their_address_for_a_while(client):
    link = accounts.sign_in_path(accounts.owner())
    wrong = [client.get(f"/{kind}/guess/").status_code for kind in ("sign-in", "join") * 6]
    assert wrong == [403] * 10 + [429] * 2
    assert "Try again in 15 minutes" in client.get(link).text
    assert client.get("/join/guess/", REMOTE_ADDR="127.0.0.2").status_code == 403
    FailedSignIn.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert client.get(link).url == "/"


def test_a_revoked_token_stops_working(reviewer, admin):
    headers = {"Authorization": f"Bearer {shown_secret(reviewer.post('/team/tokens/', {'label': 'ci'}))}"}
    assert Client().get("/api/v1/me", headers=headers).json()["name"] == "reviewer"
    revoke = f"/team/tokens/{ApiToken.objects.get(used_at__isnull=False).pk}/revoke/"
    assert seeds.browser_of("curator").post(revoke).status_code == 404
    admin.post(revoke)
    assert Client().get("/api/v1/me", headers=headers).status_code == 401


def test_a_disabled_user_loses_sessions_tokens_and_links_for_good(admin, reviewer):
    caller, user = seeds.caller_of("reviewer"), User.objects.get(name="reviewer")
    link = accounts.sign_in_path(user)
    for active in ("false", "true"):
        admin.post(f"/team/users/{user.pk}/", {"active": active})
    assert reviewer.get("/tasks/").url == "/sign-in/"
    assert (caller.get("/api/v1/me").status_code, Client().get(link).status_code) == (401, 403)
    assert Event.objects.filter(actor__name="admin", detail="disabled reviewer").exists()


@pytest.mark.parametrize("change", [{"role": "curator"}, {"active": "false"}])
def test_the_last_admin_stays(admin, change):
    assert "the only admin" in admin.post(f"/team/users/{accounts.owner().pk}/", change).text
