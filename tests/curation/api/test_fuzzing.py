"""Schemathesis on every route: no request, valid or not, ends in a server error."""

import json
import os
import socket
from itertools import count

import pytest
import requests
import schemathesis
from django.db import transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.curation.api.test_api_access import ROUTES, every_row
from tests.curation.views import seeds

EXAMPLES = int(os.environ.get("PATCHMILL_TEST_EXAMPLES", 4))
PARTS = 3


@pytest.fixture(autouse=True)
def _no_network(monkeypatch, tmp_path):
    """Made-up text can be a host's name, or a path."""

    def refuse(*_, **__):
        raise OSError("This test has no network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.chdir(tmp_path)


def send(client, case):
    """What it changes is undone. None if no client could send it."""
    try:
        request = requests.Request(**case.as_transport_kwargs(base_url="http://localhost")).prepare()
    except (ValueError, TypeError):
        return None
    with transaction.atomic():
        kind = request.headers.get("Content-Type", "")
        response = client.generic(request.method, request.path_url, request.body or b"", kind)
        if response.streaming and response.status_code == 200:
            b"".join(response.streaming_content)
        transaction.set_rollback(True)
    return response


def crashes_of(operation, client, real_ids):
    crashes, turns = {}, count()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    def fuzz(case):
        # A made-up id gets no further than a 404.
        if next(turns) % 4 != 3:
            case.path_parameters = dict(real_ids)
        if (response := send(client, case)) is not None and response.status_code >= 500:
            error = response.exc_info[1] if response.exc_info else None
            sent = (case.path_parameters, case.query, case.body)
            crashes.setdefault(type(error), f"{operation.label}: {error!r:.200} from {sent!r:.400}")

    fuzz()
    return list(crashes.values())


@pytest.mark.django_db
@pytest.mark.parametrize("part", range(PARTS))
def test_no_request_ends_in_a_server_error(part):
    rows, client = every_row(), seeds.caller_of("admin")
    client.raise_request_exception = False
    schema = schemathesis.openapi.from_dict(json.loads(client.get("/api/v1/openapi.json").content))
    crashes = []
    for method, path, *_ in ROUTES[1:][part::PARTS]:
        path = f"/api/v1/{path.format(**rows)}"
        operation = schema.find_operation_by_path(method, path)
        crashes += crashes_of(operation, client, resolve(path).kwargs)
    assert not crashes, "\n".join(crashes)
