import pytest
from pydantic import BaseModel

from harness.llm.client import LONGEST_PROMPT
from harness.llm.errors import ModelError
from harness.llm.settings import configured_model, require_model
from tests.model_server import KEY, Reply, model_server


class Sum(BaseModel):
    total: int


def ask(server, **options):
    return server.model(**options).ask("Add.", "1 and 2", Sum).total


@pytest.mark.parametrize(
    "replies",
    [
        [{"total": 3}],
        ['Here:\n```json\n{"total": 3}\n```'],
        ['<think>{"total": 9}</think>{"total": 3}'],
        [429, 503, {"total": 3}],
        [Reply("upstream took too long", status=504), {"total": 3}],
        [{"total": "many"}, {"total": 3}],
        [Reply('{"tot', finish_reason="length"), {"total": 3}],
    ],
)
def test_it_reaches_an_answer(replies):
    with model_server(replies) as server:
        assert ask(server) == 3
    assert len(server.requests) == len(replies)


def test_it_falls_back_to_looser_formats_and_remembers():
    with model_server([400, Reply("Failed to parse input", status=500), {"total": 3}, {"total": 3}]) as server:
        model = server.model()
        model.ask("Add.", "1 and 2", Sum)
        model.ask("Add.", "1 and 2", Sum)
    formats = [each.get("response_format", {}).get("type") for each in server.requests]
    assert formats == ["json_schema", "json_object", None, None]


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        ([Reply(f"bad key {KEY}", status=401)], "OPENAI_API_KEY"),
        ([Reply(f"no model for {KEY}", status=404)], "PATCHMILL_MODEL"),
        ([429] * 3, "rate limit"),
        ([Reply(status=429, headers={"Retry-After": "9999"})], "rate limit"),
        ([500] * 3, "answered 500"),
        ([Reply("over the context length", status=400)], "larger context"),
        ([Reply(body=b"<html>")], "/v1"),
        (["no", "no"], "no JSON object"),
        ([Reply("{", finish_reason="length")] * 2, "cut off"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(replies, said):
    with model_server(replies) as server, pytest.raises(ModelError, match=said) as caught:
        ask(server)
    assert KEY not in str(caught.value) + repr(server.model())
    assert len(server.requests) == len(replies)


@pytest.mark.parametrize("reply", [Reply(delay=60), Reply(trickle=0.1)])
def test_a_slow_server_meets_the_deadline(reply):
    with model_server([reply]) as server, pytest.raises(ModelError, match="did not answer within"):
        ask(server, seconds=1)


def test_a_stopped_server_is_reported():
    with model_server([]) as server:
        pass
    with pytest.raises(ModelError, match="refused"):
        ask(server)


def test_a_long_prompt_is_not_sent():
    with model_server([]) as server, pytest.raises(ModelError, match="Shorten"):
        server.model().ask("Add.", "1" * (LONGEST_PROMPT + 1), Sum)


def test_a_base_url_needs_no_key_but_a_name(monkeypatch):
    monkeypatch.delenv("PATCHMILL_MODEL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with model_server([{"total": 3}]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert configured_model() is None
        with pytest.raises(ModelError, match="Set PATCHMILL_MODEL"):
            require_model()
        monkeypatch.setenv("PATCHMILL_MODEL", "local")
        assert require_model().ask("Add.", "1 and 2", Sum).total == 3
