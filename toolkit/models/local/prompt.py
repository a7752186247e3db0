"""A request as the text that a model was trained to read."""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn
from uuid import uuid4

from toolkit.files import Json, to_json
from toolkit.models.exchange import Request

# SmolLM2's own chat template has no tools. The instructions and the call format here are the ones that it was trained
# on, as given under "Function calling" in the model card of HuggingFaceTB/SmolLM2-1.7B-Instruct (Apache-2.0).
# It makes calls in answer to a single question. Given a dialogue as turns, it chats on in words and calls nothing, so
# a dialogue is quoted in one turn. The suite's system prompt comes after the tools, so that all samples share a prefix.
SMOLLM_TEMPLATE = """\
{% set has_system = messages[0].role == "system" %}
<|im_start|>system
{% if tools %}
You are an expert in composing functions. You are given a question and a set of possible functions.{{ " " }}
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.{{ " " }}
If none of the functions can be used, point it out and refuse to answer.{{ " " }}
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>{{ tools | tojson }}</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. \
If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>{{ "\\n\\n" + messages[0].content if has_system }}<|im_end|>
{% elif has_system %}
{{ messages[0].content }}<|im_end|>
{% else %}
You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>
{% endif %}
{% set turns = messages[1 if has_system else 0:] %}
<|im_start|>user
{% for turn in turns %}
{{ turn.role | capitalize + ": " if loop.length > 1 }}{{ turn.content }}\
{{ turn.tool_calls | map(attribute="function") | list | tojson if turn.tool_calls }}\
{{ "<|im_end|>" if loop.last }}
{% endfor %}
<|im_start|>assistant
{{ "" }}"""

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
