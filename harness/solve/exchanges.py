"""An agent's calls to its model: what they cost, whether the server served, and how they read."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.solve.records import Usage
from harness.solve.replies import Blame

_LONGEST_RECORD = 8 << 20
_SPOKEN = (
    *("content", "reasoning_content", "text", "thinking", "name", "arguments", "partial_json", "delta", "output"),
    *("input", "message", "choices", "tool_calls", "function", "content_block", "summary"),
)


@dataclass
class Exchanges:
    """For any thread."""

    prices: tuple[float, float] | None = None
    sent: int = 0
    """Calls that were passed on to the server."""
    fault: str = ""
    """How the server failed on the latest call, if it did and the request was not to blame."""
    refusal: str = ""
    """Why the latest call that got no answer got none."""
    outgrown: bool = False
    """Whether a call was too long for the model, which shows that the server works."""
    barred: bool = False
    """Whether the gateway kept a call for inference from the server."""
    _usages: list[Usage] = field(default_factory=list)
    _record: list[str] = field(default_factory=list)
    _length: int = 0
    _history: list[Any] = field(default_factory=list)
    _guard: threading.RLock = field(default_factory=threading.RLock)

    @property
    def answered(self) -> int:
        return len(self._usages)

    @property
    def usage(self) -> Usage:
        """A sum is known only if each of its parts is."""
        with self._guard:
            usages = list(self._usages)

        def total(figures: list[Any]) -> Any:
            return None if not figures or None in figures else sum(figures)

        return Usage(
            *(total([getattr(each, name) for each in usages]) for name in ("tokens_in", "tokens_out", "dollars"))
        )

    @property
    def text(self) -> str:
        with self._guard:
            return "".join(self._record) + "[Later calls are left out.]\n" * (self._length > _LONGEST_RECORD)

    def ask(self, request: dict[str, Any]) -> int:
        """Returns the call's number. A request repeats the conversation so far, which is written down only once."""
        given = request.get("messages") or request.get("input") or request.get("prompt")
        system = [
            {"role": "system", "content": request[name]} for name in ("system", "instructions") if name in request
        ]
        messages = system + (given if isinstance(given, list) else [given])
        with self._guard:
            self.sent += 1
            same = (mine == theirs for mine, theirs in zip(self._history, messages, strict=False))
            known = next((at for at, equal in enumerate(same) if not equal), min(len(self._history), len(messages)))
            self._history = messages
            for message in messages[known:]:
                role = message.get("role") or message.get("type") if isinstance(message, dict) else "user"
                # That one is written down as the answer that it was.
                if not (known and role == "assistant"):
                    self._write(f"call {self.sent}, {role}", "\n".join(_words(message)))
            return self.sent

    def answer(self, call: int, events: Sequence[Any], *, streamed: bool) -> None:
        """`events` are the reply's JSON, or that of each part of a stream."""
        # The Responses API ends its stream with the whole reply.
        whole = [each["response"] for each in events[-1:] if isinstance(each, dict) and "response" in each]
        with self._guard:
            self.fault = ""
            self._usages.append(self._usage_in(events))
            self._write(f"call {call}, answer", ("" if streamed and not whole else "\n").join(_words(whole or events)))

    def refuse(self, call: int, why: str, blame: Blame) -> None:
        with self._guard:
            self.refusal, self.fault = why, why if blame == "server" else ""
            self.outgrown |= blame == "length"
            self._write(f"call {call}, no answer", why)

    def bar(self, why: str, *, is_inference: bool) -> None:
        with self._guard:
            self.refusal = why
            self.barred |= is_inference
            self._write("refused by patchmill", why)

    def _write(self, heading: str, text: str) -> None:
        self._length += len(heading) + len(text)
        if self._length <= _LONGEST_RECORD:
            self._record.append(f"--- {heading}\n{text.rstrip()}\n\n")

    def _usage_in(self, events: Sequence[Any]) -> Usage:
        stated: dict[str, Any] = {}
        for event in (each for each in events if isinstance(each, dict)):
            for holder in (event, event.get("response"), event.get("message")):
                if isinstance(holder, dict) and isinstance(figures := holder.get("usage"), dict):
                    stated |= {name: n for name, n in figures.items() if type(n) in (int, float) and 0 <= n < 10**9}
        read = stated.get("prompt_tokens", stated.get("input_tokens"))
        written = stated.get("completion_tokens", stated.get("output_tokens"))
        if read is None or written is None:
            return Usage(dollars=stated.get("cost"))
        if "prompt_tokens" not in stated:
            read += stated.get("cache_read_input_tokens", 0) + stated.get("cache_creation_input_tokens", 0)
        listed = (read * self.prices[0] + written * self.prices[1]) / 10**6 if self.prices else None
        return Usage(int(read), int(written), stated.get("cost", listed))


def _words(value: Any, depth: int = 0) -> Iterator[str]:
    """The text in a message or a reply of any of the APIs."""
    if isinstance(value, str):
        yield from filter(None, [value])
    elif isinstance(value, list | tuple) and depth < 16:
        for part in value:
            yield from _words(part, depth + 1)
    elif isinstance(value, dict) and depth < 16:
        for name, part in value.items():
            if name == "input" and isinstance(part, dict):
                yield json.dumps(part)
            elif name in _SPOKEN:
                yield from _words(part, depth + 1)
