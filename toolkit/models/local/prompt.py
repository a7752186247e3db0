"""A request as the text that a model was trained to read."""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn
from uuid import uuid4

from toolkit.files import Json, to_json
from toolkit.models.exchange import Request

_SEAM = uuid4().hex
_BRACKETED = re.compile(r"<[^<>\s]+>|\[[A-Z_/]+\]")


class Prompter:
    def __init__(self, template: str, vocabulary: Iterable[str], **variables: str) -> None:
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        # Chat templates are written for these options and helpers. Jinja's own `tojson` would sort a schema's keys.
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
        self._template = jinja.from_string(template, {"raise_exception": _refuse, **variables})
        self._control_tokens = set(filter(_BRACKETED.fullmatch, vocabulary))

    def pieces(self, request: Request) -> list[str]:
        """The prompt, cut inside each control token that the request spells. Encoded one by one, those stay text."""
        plain = to_json([request.tools or None, [_plain(message) for message in request.messages]])
        tools, messages = json.loads(_BRACKETED.sub(self._seamed, plain))
        text = self._template.render(tools=tools, messages=messages, add_generation_prompt=True)
        return text.encode(errors="backslashreplace").decode().split(_SEAM)

    def _seamed(self, match: re.Match[str]) -> str:
        return match[0][0] + _SEAM + match[0][1:] if match[0] in self._control_tokens else match[0]


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


def _plain(message: Json) -> Json:
    """A message as chat templates expect it: its content is text, and its calls' arguments are values."""
    content = message.get("content") or message.get("refusal") or ""
    plain: Json = message | {
        "role": "system" if message["role"] == "developer" else message["role"],
        "content": content if isinstance(content, str) else "\n".join(map(_text, content)),
    }
    if calls := plain.pop("tool_calls", None):
        plain["tool_calls"] = [call | {"function": _function(call["function"])} for call in calls]
    return plain


def _text(part: Json) -> str:
    if part["type"] not in ("text", "refusal"):
        raise ValueError(f"it reads only text, and a message holds a part of type {part['type']!r}")
    return str(part[part["type"]])


def _function(function: Json) -> Json:
    arguments: Any = function.get("arguments") or {}
    try:
        return {"name": function["name"], "arguments": json.loads(arguments)}
    except (TypeError, ValueError):  # parsed already, or broken in the log that it came from
        return {"name": function["name"], "arguments": arguments}
