import pytest
from django.test import Client
from django.utils import timezone

from curation.models import ApiToken, SignInLink
from curation.services import accounts
from harness.errors import PatchmillError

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
    token, link = accounts.create_token(owner.name), accounts.sign_in_path(owner)
    assert accounts.token_user(token) == owner
    assert accounts.token_user(ApiToken.objects.get().secret_hash) is None
    assert SignInLink.objects.get().secret_hash not in link


def test_a_token_needs_a_user():
    with pytest.raises(PatchmillError, match="patchmill user add"):
        accounts.create_token("nobody")
