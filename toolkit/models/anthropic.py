"""Anthropic's Messages API: a request in its form, and its reply in ours."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.messages import Call, calls_of, is_system
from toolkit.models.exchange import CUT_OFF, FILTERED, Reply, Request, tokens
from toolkit.models.history import renumbered

VERSION = "2026-10-21"
MAX_TOKENS = 8192  # the API demands a limit, and thinking counts towards it
_CHAT_NAMES = {"max_completion_tokens": "max_tokens", "stop": "stop_sequences"}
_FAULTS = {
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "schema_enforcement_failed": "The reply could not be made to fit the schema.",
}


def body(name: str, request: Request, settings: Json) -> Json:
    data: Json = {"model": name, "max_tokens": MAX_TOKENS, "messages": _turns(request.messages)}
    tools = [_tool(each["function"]) for each in request.tools]
    system = [block for message in request.messages if is_system(message) for block in _blocks(message)]
    for key, shared in (("tools", tools), ("system", system)):
        if shared:  # many requests open alike, and the provider reads that from its cache only if asked to
            shared[-1]["cache_control"] = {"type": "ephemeral"}
            data[key] = shared
    data |= {_CHAT_NAMES.get(setting, setting): value for setting, value in settings.items()}
    if isinstance(data.get("stop_sequences"), str):  # chat's `stop` may be one text
        data["stop_sequences"] = [data["stop_sequences"]]
    return data


def _tool(function: Json) -> Json:
    return {"input_schema" if key == "parameters" else key: value for key, value in function.items()}


def _turns(messages: list[Json]) -> list[Json]:
    """Neighbours of one role are joined, since all of a turn's results must be in the next one."""
    turns: list[Json] = []
    for role, block in _said(messages):
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"].append(block)
    return turns


def _said(messages: list[Json]) -> Iterator[tuple[str, Json]]:
    """Calls get new ids. Those in a log may be missing, repeated, or in characters that the API refuses."""
    for message in renumbered(messages):
        role = message["role"]
        if role == "tool":
            yield "user", {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": _blocks(message)}
        elif not is_system(message):
            yield from ((role, block) for block in _blocks(message))
            for written, call in zip(message.get("tool_calls") or (), calls_of(message), strict=True):
                yield role, {"type": "tool_use", "id": written["id"], "name": call.tool, "input": _input(call)}


def _input(call: Call) -> Json:
    with suppress(ValueError):
        if isinstance(arguments := json.loads(call.as_text or "{}"), dict):
            return arguments
    raise ParamlabError("The arguments of an earlier call are not a JSON object, which the Messages API needs.")


def _blocks(message: Json) -> list[Json]:
    content = message.get("content") or message.get("refusal") or []
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = map(_block, parts)
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]  # a blank one is refused


def _block(part: Json) -> Json:
    match part:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return {"type": "image", "source": _source(url)}
        case {"type": "file", "file": {"file_data": str(url)}}:
            return {"type": "document", "source": _source(url)}
    raise ParamlabError("The conversation has an attachment that the Messages API cannot take.")


def _source(url: str) -> Json:
    media_type, is_inline, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "base64", "media_type": media_type, "data": data} if is_inline else {"type": "url", "url": url}


def reply(data: Json, settings: Json) -> Reply:
    blocks, ending = data["content"], data.get("stop_reason")
    if ending == "refusal":  # by the provider's classifiers; a model that declines does so in words
        return Reply(error=FILTERED)
    read, written = tokens(data, "cache_read_input_tokens"), tokens(data, "cache_creation_input_tokens")
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(Call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"),
        fault=_FAULTS.get(str(ending), ""),
        input_tokens=tokens(data, "input_tokens") + read + written,
        output_tokens=tokens(data, "output_tokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        server="ollama" if _is_ollamas(data) else "",
        model=str(data.get("model") or ""),
    )


def _is_ollamas(data: Json) -> bool:
    """It does not name itself. Some gateways make such ids too, but they send `stop_sequence`, as the API does."""
    has_its_id = re.fullmatch(r"msg_[0-9a-f]{24}", str(data.get("id")))
    return bool(has_its_id) and data.keys() == {"id", "type", "role", "model", "content", "stop_reason", "usage"}
