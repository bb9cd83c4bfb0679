"""What an agent may ask of its model's server: inference, and nothing that makes the server fetch or search."""

import json
from typing import Any

ROUTES = ("chat/completions", "completions", "responses", "messages")
# Listed, not barred, as each provider has a name of its own for searching the web.
_OPTIONS = frozenset(
    {
        *("model", "messages", "prompt", "suffix", "input", "instructions", "system", "stream", "stream_options"),
        *("tools", "tool_choice", "parallel_tool_calls", "max_tool_calls", "functions", "function_call"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "n", "best_of", "echo", "stop", "stop_sequences"),
        *("temperature", "top_p", "top_k", "min_p", "seed", "logit_bias", "logprobs", "top_logprobs"),
        *("frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"),
        *("response_format", "text", "verbosity", "modalities", "prediction", "output_config", "truncation"),
        *("reasoning", "reasoning_effort", "thinking", "enable_thinking", "chat_template_kwargs", "context_management"),
        *("include", "previous_response_id", "store", "metadata", "user", "safety_identifier", "service_tier", "usage"),
        *("prompt_cache_key", "prompt_cache_retention", "cache_prompt", "cache_control"),
    }
)
_OWN_TOOLS = ("function", "custom", "local_shell", "apply_patch", "bash_2", "text_editor_2")
"""How the types of the tools begin that the agent runs itself."""
_FETCHED = ("url", "urls", "uri", "file_id", "file_data", "image", "video", "audio")
"""How the names end of the fields that a provider may follow."""


class RefusedError(Exception):
    """The request is not passed on. The agent is told why."""


def checked(body: bytes, model: str) -> dict[str, Any]:
    """The request, for the run's own model: some names of models turn a search on. Raises RefusedError."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise RefusedError("The request is not a JSON object.")
    request = {name: value for name, value in request.items() if value is not None or name in _OPTIONS}
    if unknown := sorted(request.keys() - _OPTIONS):
        raise RefusedError(f"The option {unknown[0][:80]!r} is not allowed. Leave it out.")
    if isinstance(request.get("prompt"), dict):
        raise RefusedError("A stored prompt is not allowed, as it can bring tools. Send its text.")
    tools = request.get("tools") or []
    for tool in tools if isinstance(tools, list) else [None]:
        if not _is_own(tool):
            raise RefusedError("Tools that the provider runs, such as web search, are not allowed. Use function tools.")
    if _has_link([request.get(name) for name in ("messages", "input", "system", "instructions")]):
        raise RefusedError("A link that the provider would fetch is not allowed. Send the content as a data: URL.")
    return request | {"model": model}


def _is_own(tool: object) -> bool:
    if not isinstance(tool, dict):
        return False
    # Anthropic's form gives an agent's own tool no type.
    return str(tool["type"]).startswith(_OWN_TOOLS) if tool.get("type") else "input_schema" in tool


def _is_link(value: object) -> bool:
    """Content is a data: URL or bare Base64. Servers forgive much in a link, but each needs a colon."""
    return isinstance(value, str) and ":" in value and not value.startswith("data:")


def _has_link(value: object) -> bool:
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            for name, inner in part.items():
                if name.lower().endswith(_FETCHED) and any(
                    map(_is_link, inner if isinstance(inner, list) else [inner])
                ):
                    return True
                # The arguments of a call to the agent's own tool are only text to the provider.
                if not (name == "input" and part.get("type") == "tool_use"):
                    waiting.append(inner)
    return False
