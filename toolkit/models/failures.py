"""What a failed request means: whose fault it is, and whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

from toolkit.messages import Call

Kind = Literal[
    "generation",  # the model's own fault: scored as malformed, and never retried into a pass
    "request",  # this request will never pass, though others may
    "text",  # likewise, for a cause in its own conversation
    "mended",  # refused for the form of its earlier calls, which has been put right
    "passing",  # worth another try
    "stalled",  # likewise, with fewer at once
    "unreachable",
    "limited",  # a rate limit
    "fatal",  # no request will pass
]

_BAD_GENERATION = re.compile(
    r"tool_use_failed|failed to parse (input at pos|tool call)|error parsing tool call|malformed_function_call|"
    r"tool call validation failed",
    re.I,
)
_FUNCTION_TAG = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.S)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance|(spend|usage|billing)\w*_limit_(exceeded|reached)")
_SPEND_LIMIT = re.compile(r"reached your specified (workspace )?API usage limits|credit balance is too low")
_WRONG_SETUP = re.compile(
    r"model_not_found|invalid_api_key|api key not valid|not a valid model|"
    r"model\b.{0,80}(not found|does not exist)",
    re.I,
)
_ABOUT_THE_TEXT = re.compile(
    r"context.(length|size|window)|too (long|large)|content.(filter|policy)|moderation|flagged|request blocked", re.I
)
_ADVICE = {401: "Check the key.", 402: "Add credit.", 403: "Check the key and its rights."}


class Failure(NamedTuple):
    kind: Kind
    message: str
    wait: float = 0.0  # the seconds that the server asked for, if any
    advice: str = ""  # our own words, where `message` has the server's
    calls: tuple[Call, ...] = ()  # those of a generation that was refused only for breaking the schema


def failure_of(status: int, text: str, headers: Mapping[str, str]) -> Failure:
    error = _error_in(text)
    if status == 200 and isinstance(error.get("code"), int):  # an error inside a 200 carries its own status
        status = error["code"]
    codes = f"{error.get('type')} {error.get('code')}"
    without_tags = re.sub(r"<[^>]*>", " ", text[:5000])
    reason = " ".join(f"{error.get('message') or without_tags} {_upstream(error)}".split())
    message, clues = f"HTTP {status}: {reason or 'no reason given'}", f"{codes} {reason}"
    if _BAD_GENERATION.search(clues):
        generation = str(error.get("failed_generation")) if "did not match schema" in reason else ""
        return Failure("generation", message, calls=_calls_in(generation))
    if "openrouter_in_flight_budget" in text:  # a 402 that passes once other requests have ended
        return Failure("limited", message, _wait(headers))
    if _NO_CREDIT.search(codes) or _SPEND_LIMIT.search(reason):
        return Failure("fatal", message, advice="The quota is used up.")
    if _ABOUT_THE_TEXT.search(clues) and status not in (401, 402):
        return Failure("text", message)
    if status == 400 and "use /v1/responses" in reason:
        return Failure(
            "fatal", message, advice="This model takes tools only through Responses. Use that API (--api responses)."
        )
    is_redirect = 300 <= status < 400
    if status in (401, 402, 403, 404, 405) or is_redirect or (status < 429 and _WRONG_SETUP.search(clues)):
        return Failure("fatal", message, advice=_ADVICE.get(status, "Check the model's name, key and base URL."))
    if status in (429, 529) or "rate_limit" in codes:
        return Failure("limited", message, _wait(headers))
    if status in (200, 408, 409) or status >= 500:
        return Failure("passing", message, _wait(headers))
    return Failure("request", message)


def _error_in(text: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, AttributeError, RecursionError):
        body = json.loads(text)
        if isinstance(body, list):  # as Gemini sends it
            body = body[0]
        choices = body.get("choices") or [{}]
        error = body.get("error") or choices[0].get("error") or body
        return error if isinstance(error, dict) else {"message": error}
    return {}


def _calls_in(generation: str) -> tuple[Call, ...]:
    """Groq quotes a refused generation in the model's own notation. If any call in it is unsound, there are none."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if tagged := _FUNCTION_TAG.findall(generation):
            calls = [Call(name, json.loads(arguments)) for name, arguments in tagged]
        else:
            found = json.loads(generation)
            written = found if isinstance(found, list) else [found]
            calls = [Call(each["name"], each["arguments" if "arguments" in each else "parameters"]) for each in written]
        if generation.count("<function") <= len(calls) and all(isinstance(call.tool, str) for call in calls):
            return tuple(Call(call.tool, call.as_text) for call in calls)
    return ()


def _upstream(error: dict[str, Any]) -> str:
    """The provider's own words, as OpenRouter passes them on."""
    match error:
        case {"metadata": {"raw": raw}} if raw:
            return str(raw)
    return ""


def _wait(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
