"""The gateway, on a socket of the test's own."""

import json
import socket
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.client import HTTPConnection, IncompleteRead

import pytest

from harness.llm.errors import ModelError
from harness.solve.gateway import Gateway
from harness.solve.records import Usage
from tests.model_server import KEY, Reply, model_server, streamed

HELLO = {"model": "other:online", "messages": [{"role": "user", "content": "hello"}]}


@contextmanager
def gateway_to(model):
    with Gateway(model, 10) as gateway:
        listener = socket.create_server(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        gateway.door.serve(listener)

        def ask(body=HELLO, path="/v1/chat/completions", method="POST"):
            connection = HTTPConnection("127.0.0.1", port)
            connection.request(method, path, body and json.dumps(body), {"Authorization": "dummy", "X-Search": "on"})
            with connection.getresponse() as reply:
                return reply.status, reply.read().decode()

        yield ask, gateway.exchanges


def test_a_call_goes_to_the_runs_model_with_the_real_key_and_is_counted():
    stated = Reply("second", usage={"prompt_tokens": 10, "completion_tokens": 1, "cost": 0.5})
    with model_server(["first", stated]) as server, gateway_to(server.model(prices=(1, 10))) as (ask, exchanges):
        assert "first" in ask()[1]
        ask({"messages": [*HELLO["messages"], {"role": "user", "content": "again"}]})
        assert json.loads(ask(None, "/v1/models", "GET")[1])["data"][0]["id"] == "scripted"
    path, headers = server.heads[0]
    assert (path, headers["Authorization"], headers["X-Search"]) == ("/v1/chat/completions", f"Bearer {KEY}", None)
    assert [request["model"] for request in server.requests] == ["scripted", "scripted"]
    assert exchanges.usage == Usage(1010, 101, pytest.approx(0.502))
    assert [line for line in exchanges.text.split("\n") if line[:1].isalpha()] == ["hello", "first", "again", "second"]


def test_a_stream_is_passed_on_and_counted():
    parts = [{"choices": [{"delta": {"content": text}}]} for text in ("Hel", "lo")]
    reply = streamed(*parts, {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}})
    with model_server([reply]) as server, gateway_to(server.model()) as (ask, exchanges):
        _, body = ask(HELLO | {"stream": True})
    assert [line[6:] for line in body.splitlines() if line] == [*map(json.dumps, parts), "[DONE]"]
    assert server.requests[0]["stream_options"] == {"include_usage": True}
    assert (exchanges.usage, exchanges.text.endswith("answer\nHello\n\n")) == (Usage(7, 2), True)


@pytest.mark.parametrize("route", ["responses", "messages"])
def test_the_other_apis_are_counted_and_unstated_usage_is_unknown(route):
    counted = Reply(body=b'{"content": [{"text": "hi"}], "usage": {"input_tokens": 5, "output_tokens": 3}}')
    with model_server([counted, Reply(usage=None)]) as server, gateway_to(server.model()) as (ask, exchanges):
        assert ask({"input": "hello"}, f"/v1/{route}")[0] == 200
        assert exchanges.usage == Usage(5, 3)
        ask()
        assert exchanges.usage == Usage()


def test_all_but_plain_inference_is_refused():
    def image(url):
        return {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]}

    with model_server(["seen"]) as server, model_server([]) as other, gateway_to(server.model()) as (ask, _):
        for path in ("/v1/files", "/v1/chat/completions/../../files", f"{other.url}/chat/completions"):
            assert (ask(path=path)[0], ask(None, path, "GET")[0]) == (404, 404)
        assert ask(None, f"127.0.0.1:{other.server_port}", "CONNECT")[0] == 501
        for body in (
            ["no object"],
            {"web_search_options": {}},
            {"plugins": [{"id": "web"}]},
            {"api_base": other.url},
            {"prompt": {"id": "stored"}},
            *({"tools": [{"type": kind}]} for kind in ("web_search", "web_fetch_20250910", "mcp", "code_interpreter")),
            {"tools": [{"google_search": {}}]},
            *map(image, (other.url, " " * 40 + other.url, other.url.replace("//", ""))),
            {"messages": [{"content": [{"type": "video", "video": [other.url]}]}]},
        ):
            assert ask(body)[0] == 400, body
        assert server.requests == other.requests == []
        own_tool = {"type": "function", "function": {"name": "web_search", "parameters": {"url": other.url}}}
        assert ask(image("data:image/png;base64,AAAA") | {"tools": [own_tool]})[0] == 200


def test_no_failure_shows_the_key_and_no_redirect_is_followed():
    with model_server([]) as other:
        moved = Reply(status=302, headers={"Location": f"{other.url}/chat/completions"})
        replies = [Reply(f"bad {KEY[:12]}", 401), Reply(f"busy {KEY}", 429), moved, Reply(body=b"<html>")]
        with model_server(replies) as server, gateway_to(server.model()) as (ask, exchanges):
            answers = [ask() for _ in replies]
    assert [status for status, _ in answers] == [401, 429, 502, 502]
    assert "answered 302" in exchanges.text
    assert KEY[:12] not in f"{answers}{exchanges.text}"
    assert (exchanges.sent, exchanges.answered) == (4, 0)


def events(*parts):
    body = "".join(f"data: {json.dumps(part)}\n\n" for part in parts)
    return Reply(body=body.encode(), headers={"Content-Type": "text/event-stream"})


def test_only_the_servers_own_failures_are_its_fault():
    word, too_long = {"choices": [{"delta": {"content": "a"}}]}, "This exceeds the context window"
    cases = [
        ("chat/completions", events(word, {"choices": [{"finish_reason": "stop"}]}), "answered"),
        ("chat/completions", events(word), "server"),
        ("chat/completions", streamed({"error": {"code": 400, "message": "bad role"}}), "agent"),
        ("chat/completions", Reply(body=json.dumps({"error": too_long}).encode()), "agent"),
        ("chat/completions", Reply(too_long, 500), "agent"),
        ("chat/completions", Reply("Your credit balance is too low", 400), "server"),
        ("chat/completions", Reply("Failed to parse tool call", 500), "agent"),
        ("chat/completions", 404, "server"),
        ("messages", 404, "agent"),
        ("messages", events({"type": "message_start"}, {"type": "message_stop"}), "answered"),
        ("responses", events({"type": "response.failed", "response": {"error": {"code": "server_error"}}}), "server"),
    ]
    with model_server(reply for _, reply, _ in cases) as server, gateway_to(server.model()) as (ask, exchanges):
        for route, reply, expected in cases:
            before = exchanges.answered
            with suppress(IncompleteRead):
                ask(path=f"/v1/{route}")
            outcome = "answered" if exchanges.answered > before else "server" if exchanges.fault else "agent"
            assert outcome == expected, reply


def test_a_server_that_is_down_or_no_address_is_named():
    with socket.socket() as closed, model_server([]) as server:
        closed.bind(("127.0.0.1", 0))
        model = replace(server.model(), base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        with gateway_to(model) as (ask, exchanges):
            assert ask()[0] == 502
    assert "refused or dropped the connection" in exchanges.fault
    with pytest.raises(ModelError, match="not a URL"):
        Gateway(replace(model, base_url="localhost:8080"), 1)
