"""Each API's and framework's messages, in the one form. A block that is not known here stays, to be refused."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from toolkit.files import Json, to_json

_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant", "function": "tool"}
_LANGCHAIN_TYPES = ("human", "ai", "AIMessageChunk", "system", "tool", "function")
_PARTS = {"system-prompt": "system", "user-prompt": "user", "tool-return": "tool", "retry-prompt": "tool"}
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_CALLS = ("tool_use", "tool_call", "tool-call", "function_call")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status")


def first(holder: Json, *keys: str) -> Any:
    for key in keys:
        if holder.get(key) not in (None, ""):
            return holder[key]
    return None


def is_message(item: Any) -> bool:
    return isinstance(item, dict) and any(recognises(item) for recognises, _ in _FORMS)


def as_chat(items: Iterable[Json]) -> list[Json]:
    """What the assistant says in a row is one reply, so that words before a call are never taken for "no call"."""
    messages: list[Json] = []
    for item in items:
        for message in next((read for recognises, read in _FORMS if recognises(item)), _chat)(item):
            if messages and messages[-1].get("role") == message.get("role") == "assistant":
                message = _joined(messages.pop(), message)
            messages.append(message)
    return messages


def _joined(before: Json, after: Json) -> Json:
    said = [each["content"] for each in (before, after) if each.get("content")]
    blocks = [block for each in said for block in (each if isinstance(each, list) else [_text(each)])]
    calls = [*before.get("tool_calls", ()), *after.get("tool_calls", ())]
    return before | after | {"content": _content(blocks), "tool_calls": calls}


def _chat(message: Json) -> Iterator[Json]:
    """OpenAI's chat form, and those that differ from it in their blocks: Anthropic's, and the Responses API's."""
    message = dict(message, role=_ROLES.get(message.get("role", ""), message.get("role")))
    calls = [*(message.pop("tool_calls", None) or ()), *filter(None, [message.pop("function_call", None)])]
    if isinstance(blocks := message.get("content"), list):
        yield from (_result(each) for each in blocks if _kind(each) in _RESULTS)
        calls = calls or [each for each in blocks if _kind(each) in _CALLS]  # LangChain has them in both places
        message["content"] = _content([each for each in blocks if _kind(each) not in (*_RESULTS, *_CALLS, *_THOUGHTS)])
        if not message["content"] and message["role"] != "assistant":
            return
    yield message | ({"tool_calls": list(map(_call, calls))} if calls else {})


def _kind(block: Any) -> Any:
    return first(block, "type", "part_kind") if isinstance(block, dict) else None


def _text(words: Any) -> Json:
    return {"type": "text", "text": words}


def _content(blocks: list[Any]) -> Any:
    parts = list(map(_part, blocks))
    return parts[0]["text"] if len(parts) == 1 and _kind(parts[0]) == "text" else parts or None


def _part(block: Any) -> Any:
    match block:
        case str():
            return _text(block)
        case {"type": "image", "source": {"media_type": kind, "data": data}}:
            return {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{data}"}}
        case {"type": "image", "source": {"url": url}} | {"type": "input_image", "image_url": str(url)}:
            return {"type": "image_url", "image_url": {"url": url}}
    is_text = _kind(block) in ("text", "input_text", "output_text")
    return _text(str(first(block, "text", "content") or "")) if is_text else block


def _call(call: Json) -> Json:
    function = call.get("function") or call
    if not (name := first(function, "name", "tool_name")):
        return call
    arguments = first(function, "arguments", "args", "input")
    made = {"name": name, "arguments": _as_text({} if arguments is None else arguments)}
    call_id = first(call, "call_id", "tool_call_id", "id")
    return ({"id": call_id} if call_id else {}) | {"type": "function", "function": made}


def _result(block: Json) -> Json:
    result = first(block, "content", "output", "response", "result")
    if isinstance(result, list) and result and all(_kind(each) in ("text", "input_text", "image") for each in result):
        content = _content(result)
    else:
        content = "" if result is None else _as_text(result)
    call_id = first(block, "tool_use_id", "call_id", "tool_call_id", "id")
    return {"role": "tool", "content": content, "tool_call_id": call_id}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _item(item: Json) -> Iterator[Json]:
    """An item of the Responses API that is not a message."""
    role = "user" if item["type"] in _RESULTS else "assistant"
    return _chat({"role": role, "content": [item], "status": item.get("status")})


def _langchain(message: Json) -> Iterator[Json]:
    fields = first(message, "kwargs", "data") or message
    kind = first(fields, "role", "type") or message["id"][-1].removesuffix("Message").lower()
    calls = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())]
    extra = (fields.get("response_metadata") or {}) | (fields.get("additional_kwargs") or {})
    kept = {key: extra[key] for key in (*ENDINGS, "refusal", "function_call", "tool_calls") if extra.get(key)}
    kept |= {"tool_calls": calls, "function_call": None} if calls else {}
    if kind == "tool":
        return iter([_result(fields)])
    return _chat({"role": kind, "content": fields.get("content"), **kept})


def _pydantic_ai(message: Json) -> Iterator[Json]:
    if message["kind"] == "response":
        yield from _in_parts(message | {"role": "assistant"})
        return
    for part in message["parts"]:
        role = _PARTS.get(part["part_kind"], part["part_kind"])
        if role != "tool":
            yield from _chat({"role": role, "content": part["content"]})
        else:  # a retry that names no tool is sent as the user's
            yield _result(part) if part.get("tool_name") else {"role": "user", "content": _as_text(part["content"])}


def _in_parts(message: Json) -> Iterator[Json]:
    return _chat({"role": message["role"], "content": message["parts"], "finish_reason": message.get("finish_reason")})


def _is_langchain(item: Json) -> bool:
    is_typed = item.get("type") in _LANGCHAIN_TYPES and bool(item.keys() & {"data", "content"})
    is_dumped = "lc" in item and isinstance(item.get("kwargs"), dict) and "content" in item["kwargs"]
    return is_typed or is_dumped or "additional_kwargs" in item


def _is_item(item: Json) -> bool:
    return "role" not in item and str(item.get("type")).endswith(("_call", "_call_output", "reasoning"))


_FORMS: list[tuple[Callable[[Json], bool], Callable[[Json], Iterator[Json]]]] = [
    (_is_langchain, _langchain),
    (lambda item: "parts" in item and item.get("kind") in ("request", "response"), _pydantic_ai),
    (lambda item: "parts" in item and "role" in item, _in_parts),  # OpenTelemetry's
    (_is_item, _item),
    (lambda item: "role" in item, _chat),
]
