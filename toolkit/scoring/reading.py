"""What a reply amounts to: usable calls, words, or something malformed."""

import json
import math
import re
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.files.json_text import MAX_DEPTH, check_depth
from toolkit.models.exchange import Call, Reply
from toolkit.schema.offer import Offer

_MARKUP = re.compile(
    r"</?tool_calls?>|</?function(_calls?>|=|>)|<invoke name=|\[TOOL_CALLS\]|"
    r"<[|｜](python_tag|tool[_▁]call)|\bto=functions\."
)
_CALL_AS_JSON = re.compile(r"""["'](?:name|tool|function)["']\s*:\s*["']([^"']+)["']""")
_ARGUMENTS_KEY = re.compile(r"""["'](arguments|parameters|args|input)["']\s*:""")


class Malformed(Exception):
    pass


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def usable_calls(reply: Reply, offer: Offer) -> list[tuple[str, Json]]:
    """Each call's name and arguments, as sent. Raises Malformed, with the reason, if the reply cannot be used."""
    if reply.fault:
        raise Malformed(reply.fault)
    if not reply.calls and not reply.text.strip():
        raise Malformed("The reply is empty.")
    if reply.text and (_MARKUP.search(reply.text) or (not reply.calls and _holds_call(reply.text, offer))):
        raise Malformed("A call was left in the text.")
    return [(call.tool, _arguments(call, offer)) for call in reply.calls]


def _holds_call(text: str, offer: Offer) -> bool:
    return bool(_ARGUMENTS_KEY.search(text) and offer.sent.keys() & set(_CALL_AS_JSON.findall(text)))


def _arguments(call: Call, offer: Offer) -> Json:
    if not call.tool:
        raise Malformed("A call names no tool.")
    if call.arguments in ("", None) and call.tool in offer.sent and not offer.sent[call.tool].root.children:
        return {}
    try:
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        arguments: Any = _DECODER.decode(text)
        if len(text) > 2 * MAX_DEPTH:
            check_depth(arguments)
    except (ValueError, RecursionError, ParamlabError):
        raise Malformed("The arguments are not valid JSON.") from None
    if not isinstance(arguments, dict):
        raise Malformed("The arguments are not an object.")
    return arguments
