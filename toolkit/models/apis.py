"""The wire formats and their providers. All that differs between them is in `APIS`."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.messages import Call
from toolkit.models import anthropic
from toolkit.models.exchange import CUT_OFF, FILTERED, Reply, Request, tokens

_RESPONSES_NAMES = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_OLLAMAS_ID = re.compile(r"resp_[0-9]{1,6}")  # it names itself only in chat; other servers' ids are long
_OPENAI_REGION = re.compile(r"(?<=^https://)[a-z]{2}\.(?=api\.openai\.com/)")


class Api(NamedTuple):
    provider: str  # as it begins the environment variables PROVIDER_API_KEY and PROVIDER_BASE_URL
    url: str  # the provider's own address
    path: str
    headers: Callable[[str], dict[str, str]]  # given the key, which may be empty
    body: Callable[[str, Request, Json], Json]  # given the model's name, a request and the settings
    reply: Callable[[Json, Json], Reply]  # given the server's JSON and the settings; ValueError if the server failed
    version: str = ""  # the end of the address, where the provider's own SDK takes one without it

    def at(self, url: str) -> str:
        return url.rstrip("/").removesuffix(self.version) + self.version

    def is_at_home(self, url: str) -> bool:
        """Whether this is the provider's own address, or that of one of its regions."""
        return _OPENAI_REGION.sub("", self.at(url)) == self.url

    @property
    def usual_url(self) -> str:
        return (os.environ.get(f"{self.provider}_BASE_URL") or self.url).strip()


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or part.get("refusal") or "" for part in content)
    return str(content or "")


def _call(function: Json) -> Call:
    return Call(str(function.get("name") or ""), function.get("arguments"))


def _chat_body(name: str, request: Request, settings: Json) -> Json:
    tools = {"tools": request.tools} if request.tools else {}
    return {"model": name, "messages": request.messages, **tools, **settings}


def _chat_reply(data: Json, settings: Json) -> Reply:
    # Some gateways send the words as one choice and each call as another. With `n`, each choice is a reply of its own.
    choices = data["choices"] if settings.get("n", 1) == 1 else data["choices"][:1]
    endings = [str(choice.get("finish_reason")) for choice in choices]
    if not choices or "error" in endings:
        raise ValueError(endings)
    if "content_filter" in endings:
        return Reply(error=FILTERED)
    fault = CUT_OFF if "length" in endings else ""
    if "malformed" in " ".join(endings).lower():
        fault = "The server could not parse the call."
    messages = [choice["message"] for choice in choices]
    calls = [call for message in messages for call in message.get("tool_calls") or ()]
    return Reply(
        text="".join(_text(message.get("content")) or _text(message.get("refusal")) for message in messages),
        calls=tuple(_call(call.get("function") or {}) for call in calls),
        fault=fault,
        input_tokens=(read := tokens(data, "prompt_tokens")),
        # Gemini and xAI count thinking only in the total.
        output_tokens=max(tokens(data, "completion_tokens"), tokens(data, "total_tokens") - read),
        cache_read_tokens=tokens(data, "prompt_tokens_details", "cached_tokens"),
        server="ollama" if data.get("system_fingerprint") == "fp_ollama" else "",
        model=str(data.get("model") or ""),
    )


def _responses_body(name: str, request: Request, settings: Json) -> Json:
    # Left out, `strict` makes the server rewrite the schema, and `store` makes it keep the conversation.
    body: Json = {"model": name, "input": [item for message in request.messages for item in _responses_items(message)]}
    if request.tools:
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in request.tools]
    body |= {"store": False} | {_RESPONSES_NAMES.get(key, key): value for key, value in settings.items()}
    if "reasoning_effort" in body:
        body["reasoning"] = {**body.get("reasoning", {}), "effort": body.pop("reasoning_effort")}
    return body


def _responses_items(message: Json) -> Iterator[Json]:
    role, content, calls = message["role"], message.get("content"), message.get("tool_calls") or ()
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": _text(content)}
    elif isinstance(content, list) and role != "assistant":
        yield {"role": role, "content": [_responses_part(part) for part in content]}
    elif content or not calls:
        yield {"role": role, "content": _text(content or message.get("refusal"))}
    for call in calls:
        yield {"type": "function_call", "call_id": call.get("id"), **call["function"]}


def _responses_part(part: Json) -> Json:
    if part.get("type") == "text":
        return {"type": "input_text", "text": part.get("text", "")}
    if part.get("type") == "image_url":
        image = part["image_url"]
        return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
    if part.get("type") == "file":
        return {"type": "input_file", **part["file"]}
    return part


def _responses_reply(data: Json, settings: Json) -> Reply:
    output, status = data["output"], data.get("status") or "completed"
    if status not in ("completed", "incomplete"):
        raise ValueError(status)
    if (data.get("incomplete_details") or {}).get("reason") == "content_filter":
        return Reply(error=FILTERED)
    return Reply(
        text="".join(_text(item["content"]) for item in output if item["type"] == "message"),
        calls=tuple(_call(item) for item in output if item["type"] == "function_call"),
        fault=CUT_OFF if status == "incomplete" else "",
        input_tokens=tokens(data, "input_tokens"),
        output_tokens=tokens(data, "output_tokens"),
        cache_read_tokens=tokens(data, "input_tokens_details", "cached_tokens"),
        server="ollama" if _OLLAMAS_ID.fullmatch(str(data.get("id"))) and "completed_at" in data else "",
        model=str(data.get("model") or ""),
    )


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


# A provider's first API here is the default at its own address. Anywhere else the default is "chat".
APIS = {
    "responses": Api("OPENAI", "https://api.openai.com/v1", "/responses", _bearer, _responses_body, _responses_reply),
    "chat": Api("OPENAI", "https://api.openai.com/v1", "/chat/completions", _bearer, _chat_body, _chat_reply),
    "messages": Api(
        "ANTHROPIC",
        "https://api.anthropic.com/v1",
        "/messages",
        lambda key: _bearer(key) | {"anthropic-version": anthropic.VERSION},
        anthropic.body,
        anthropic.reply,
        version="/v1",
    ),
}
