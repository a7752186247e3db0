"""What a logged reply proposes, and which replies are too unclear to propose anything."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.files.parse import parse_sent
from toolkit.messages import ROLES, calls_of, foreign_part, has_sound_calls, may_hide_call, text_of
from toolkit.schema.tool import Parameter
from toolkit.schema.validation import Validator
from toolkit.suite.logs.exchange import endings_in
from toolkit.suite.logs.unknown import not_read

_CUT_OFF = re.compile(
    r"length|content.filter|max_tokens|incomplete|error|malformed.*|failed|cancelled|in_progress|pause_turn|.*_exceeded",
    re.IGNORECASE,
)
_FOR_A_CALL = {"tool_calls", "tool_call", "tool_use", "function_call"}


def proposal(reply: Json, validators: Mapping[str, Validator], is_strict: Mapping[str, bool]) -> Json:
    words, logged = text_of(reply) or str(reply.get("refusal", "")), reply.get("tool_calls") or []
    if not words.strip() and not logged:
        return {"note": "The log holds no reply to this."}
    calls = []
    for call in calls_of(reply):
        name, arguments = str(call.tool), parsed_arguments(call.as_text)
        if not isinstance(arguments, dict):
            return {"note": f"The logged call was malformed: {to_json(logged)}"}
        if validator := validators.get(name):
            arguments = _as_meant(arguments, validator.tool.root, validator, is_strict.get(name, False))
        calls.append({"tool": name, "arguments": arguments})
    return {"proposed": calls, "note": words}


def cut_off(messages: list[Json], endings: list[str]) -> str:
    """The first reason for a reply's end that says it is not whole, or nothing."""
    return next(filter(_CUT_OFF.fullmatch, _endings(messages, endings)), "")


def _endings(messages: list[Json], endings: list[str]) -> list[str]:
    return [*endings, *(ending for each in messages if each["role"] == "assistant" for ending in endings_in(each))]


def refuse_unclear(messages: list[Json], endings: list[str], tools: Sequence[str]) -> None:
    """Every reader's messages pass through here, so what a reader did not translate is refused."""
    if found := foreign_part(messages) or next(_unknown_shapes(messages), ""):
        raise ParamlabError(not_read(messages, found))
    for reply in (each for each in messages if each["role"] == "assistant"):
        if not calls_of(reply) and _FOR_A_CALL.intersection(_endings([reply], endings * (reply is messages[-1]))):
            raise ParamlabError(not_read(messages, "a reply ended for a call, and has no `tool_calls`"))
        if may_hide_call(text_of(reply), tools):
            raise ParamlabError("it holds a call left as markup in the assistant's text. Move it to `tool_calls`.")


def _unknown_shapes(messages: list[Json]) -> Iterator[str]:
    for before, message in pairwise([{}, *messages]):
        role = message.get("role")
        if role not in ROLES:
            yield f"the role {role!r}" if role else "a message with no `role`"
        if not isinstance(message.get("content"), str | list | None):
            yield "`content` that is not text"
        if not has_sound_calls(message):
            yield "a call with no `function` and `name`"
        if role == "tool" and before.get("role") != "tool" and not calls_of(before):
            raise ParamlabError("it has a tool's result with no call before it, so a turn is missing from the log.")


def replies(messages: list[Json]) -> dict[int, Json]:
    """What the assistant said once the user had spoken, by position. A bare request has one empty reply."""
    roles = [each["role"] for each in messages]
    if "user" not in roles:
        raise ParamlabError("this logged conversation has no user's message, so it gives no sample.")
    found = {turn: messages[turn] for turn in range(roles.index("user"), len(roles)) if roles[turn] == "assistant"}
    return found or {len(messages): {}}


def parsed_arguments(text: str) -> Any:
    """None if they are not JSON."""
    try:
        return parse_sent(text or "{}")
    except ParamlabError:
        return None


def _as_meant(value: Any, parameter: Parameter, validator: Validator, is_strict: bool) -> Any:
    """The value less the nulls that only say "not given". A forbidden one stays, so that it is not accepted."""
    if isinstance(value, list) and parameter.item:
        return [_as_meant(each, parameter.item, validator, is_strict) for each in value]
    if not isinstance(value, dict):
        return value
    meant = dict(value)
    for name in value.keys() & parameter.children.keys():
        child = parameter.children[name]
        if value[name] is not None:
            meant[name] = _as_meant(value[name], child, validator, is_strict)
        elif validator.violations(None, child):
            if is_strict:  # it has no other way to leave a value out
                del meant[name]
        elif not parameter.keys and not child.required and child.schema.get("default") is None:
            del meant[name]
    return meant
