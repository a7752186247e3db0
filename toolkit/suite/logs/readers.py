"""The formats of logs: how to know each, and the conversations in one record of it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.messages import foreign_part
from toolkit.suite.logs import traces
from toolkit.suite.logs.exchange import Conversation, endings_in, exchange, group_in
from toolkit.suite.logs.forms import first, is_message
from toolkit.suite.logs.unknown import not_read

_REQUEST_KEYS = ("request", "request_body", "body", "params")
_RESPONSE_KEYS = ("response", "response_body", "completion", "output")
_REPLY_KEY = re.compile(r"(\w+_)?(response|reply|answer|completion|outputs?|result|assistant)(_(text|body|message))?")
_HOLDS_REPLY = re.compile(r'"role": "assistant"|"(tool_?[cC]alls|choices)": \[\{')


class Reader(NamedTuple):
    recognises: Callable[[Json], bool]
    read: Callable[[Json], Iterable[Conversation]]


def _is_chat(record: Json) -> bool:
    """Unlike a sample, which has `messages` too, it holds the assistant's answer or the rest of the request."""
    messages = record.get("messages")
    if "source" in record or not (isinstance(messages, list) and messages):
        return False
    if not all(isinstance(each, dict) for each in messages):
        return False
    is_foreign = "id" not in record and foreign_part(messages)  # a sample that was saved has an id
    is_answered = messages[-1].get("role") == "assistant" or ("role" not in messages[-1] and is_message(messages[-1]))
    return is_answered or bool(record.keys() & {"tools", "functions", "model", *_RESPONSE_KEYS} or is_foreign)


def _read_chat(record: Json) -> Iterator[Conversation]:
    """A request, with its reply as the last message or beside it."""
    beside = next((key for key in ("choices", *_RESPONSE_KEYS) if record.get(key)), None)
    reply = beside and (record if beside in ("choices", "output") else record[beside])
    found = exchange(record, reply)
    is_answered = found.messages[-1].get("role") == "assistant"
    for key, value in record.items():  # other keys are settings and bookkeeping, unless one may hold the reply
        if value and key not in ("messages", "input", "tools", "functions", beside):
            is_named_so = not is_answered and _REPLY_KEY.fullmatch(key)
            if is_named_so or _HOLDS_REPLY.search(to_json({key: value})):
                raise ParamlabError(not_read(record, f"a reply under `{key}`"))
    own = {key: record.get(key) for key in ("id", "tags", "offer")}
    yield replace(found, tools=found.tools or None, endings=found.endings + endings_in(record), own=own)


def _is_responses(record: Json) -> bool:
    return "input" in record and (bool(record.keys() & {"model", "tools"}) or isinstance(record.get("output"), list))


def _is_pydantic_ai(record: Json) -> bool:
    return _is_chat(record) and record["messages"][0].get("kind") == "request"


def _read_pydantic_ai(record: Json) -> Iterator[Conversation]:
    """Each request has its own `instructions`."""
    messages = record["messages"]
    for turn, message in enumerate(messages):
        if message["kind"] == "response":
            prompt = messages[turn - 1].get("instructions")
            yield from _read_chat(record | {"messages": messages[: turn + 1], "instructions": prompt})


def _read_pair(record: Json) -> Iterator[Conversation]:
    found = exchange(first(record, *_REQUEST_KEYS), record if record.get("error") else first(record, *_RESPONSE_KEYS))
    yield replace(found, group=group_in(record) or found.group)


def _is_pair(record: Json) -> bool:
    return bool(record.keys() & _REQUEST_KEYS and record.keys() & {*_RESPONSE_KEYS, "error", "custom_id"})


READERS = {  # the first that recognises a record reads it
    "LangSmith": Reader(lambda record: "run_type" in record, traces.read_run),
    "Langfuse": Reader(traces.is_observation, traces.read_observation),
    "request and response": Reader(_is_pair, _read_pair),
    "OpenTelemetry": Reader(traces.is_span, traces.read_span),
    "a batch of traces": Reader(traces.is_holder, lambda _: ()),
    "pydantic-ai": Reader(_is_pydantic_ai, _read_pydantic_ai),
    "messages": Reader(_is_chat, _read_chat),
    "Responses": Reader(_is_responses, _read_chat),
}


def as_record(record: Any) -> Any:
    """A bare list of messages is a conversation."""
    is_bare = isinstance(record, list) and record and all(map(is_message, record))
    return {"messages": record, "model": None} if is_bare else record


def reader_of(record: Any) -> Reader | None:
    return next((each for each in READERS.values() if isinstance(record, dict) and each.recognises(record)), None)


def is_labelled(record: Any) -> bool:
    return isinstance(record, dict) and bool(record.keys() & {"expect", "ask", "proposed"})


def is_logged(record: Any) -> bool:
    """Whether a record is from a log, and not a sample."""
    record = as_record(record)
    if not isinstance(record, dict) or is_labelled(record):
        return False
    return "custom_id" in record or bool(reader_of(record))


def is_batch_request(record: Json) -> bool:
    return "custom_id" in record and bool(record.keys() & _REQUEST_KEYS) and not record.keys() & _RESPONSE_KEYS


def is_batch_result(record: Json) -> bool:
    return "custom_id" in record and not record.keys() & {*_REQUEST_KEYS, "messages", "input"}


def batch_pair(request: Json, result: Json) -> Json:
    outcome = result.get("result") or {}  # Anthropic's
    has_failed = result.get("error") or outcome.get("type", "succeeded") != "succeeded"
    return request | {"response": outcome.get("message") or result.get("response"), "error": has_failed}
