"""Drafts from a log of real conversations."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_json, to_json

_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "refusal")


def is_logged(record: Any) -> bool:
    """Whether a record is a logged conversation. Unlike a sample, it holds the assistant's answer."""
    if not isinstance(record, dict) or record.keys() & {"expect", "ask", "proposed", "source"}:
        return False
    messages = record.get("messages")
    if not (isinstance(messages, list) and messages and all(isinstance(each, dict) for each in messages)):
        return False
    return messages[-1].get("role") == "assistant" or bool(record.keys() & {"tools", "model"})


def drafts(record: Json) -> Iterator[Json]:
    """A draft at each assistant turn. What the assistant did is only proposed: it may be the very mistake."""
    messages = [{key: each[key] for key in _MESSAGE_KEYS if each.get(key) is not None} for each in record["messages"]]
    name = record.get("id") or f"log-{sha256(ascii(messages).encode()).hexdigest()[:8]}"
    for turn, message in enumerate(messages):
        if message.get("role") == "assistant" and any(each.get("role") == "user" for each in messages[:turn]):
            draft = {"id": f"{name}-{turn}", "messages": messages[:turn], "source": "log", "tags": record.get("tags")}
            yield draft | _proposal(message)


def _proposal(message: Json) -> Json:
    try:
        functions = [call["function"] for call in message.get("tool_calls", ())]
        calls = [{"tool": function["name"], "arguments": _arguments(function["arguments"])} for function in functions]
    except (ParamlabError, LookupError, TypeError, AttributeError):
        return {"note": f"The logged call was malformed: {to_json(message['tool_calls'])}"}
    return {"proposed": calls, "note": message["content"] if isinstance(message.get("content"), str) else ""}


def _arguments(logged: Any) -> Json:
    arguments = parse_json(logged or "{}") if isinstance(logged, str) else logged
    return {name: value for name, value in arguments.items() if value is not None}
