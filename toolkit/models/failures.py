"""What a failed request means: whose fault it is, and whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "generation",  # the model's own fault: scored as malformed, and never retried into a pass
    "request",  # this request will never pass, though others may
    "passing",  # worth another try
    "stalled",  # likewise, with fewer at once
    "unreachable",
    "limited",  # a rate limit
    "fatal",  # no request will pass
]

_BAD_GENERATION = re.compile(
    r"tool_use_failed|failed to parse (input at pos|tool call)|error parsing tool call|malformed_function_call", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance|(spend|usage|billing)\w*_limit_(exceeded|reached)")
_WRONG_SETUP = re.compile(
    r"model_not_found|invalid_api_key|api key not valid|not a valid model|"
    r"model\b.{0,80}(not found|does not exist)|credit balance is too low",
    re.I,
)
_ABOUT_THE_TEXT = re.compile(
    r"context.(length|size|window)|too (long|large)|content.(filter|policy)|moderation|flagged", re.I
)
_FATAL = {
    401: "Check the key.",
    402: "Add credit.",
    403: "Check the key and its rights.",
    404: "Check the model's name and the base URL.",
    405: "Check the base URL.",
}


class Failure(NamedTuple):
    kind: Kind
    message: str
    wait: float | None = None  # as the server asked
    advice: str = ""  # our own words, where `message` has the server's


def failure(status: int, text: str, headers: Mapping[str, str]) -> Failure:
    error = _error_in(text)
    if status == 200 and isinstance(error.get("code"), int):  # an error inside a 200 carries its own status
        status = error["code"]
    codes = f"{error.get('type')} {error.get('code')}"
    said = " ".join(str(error.get("message") or re.sub(r"<[^>]*>", " ", text[:5000])).split())
    message = f"HTTP {status}: {said or 'no reason given'}"
    if _BAD_GENERATION.search(f"{codes} {said}"):
        return Failure("generation", message)
    if _NO_CREDIT.search(codes):
        return Failure("fatal", message, advice="The quota is used up.")
    if _ABOUT_THE_TEXT.search(f"{codes} {said}") and status not in (401, 402):
        return Failure("request", message)
    if status in _FATAL or 300 <= status < 400 or (status < 429 and _WRONG_SETUP.search(f"{codes} {said}")):
        return Failure("fatal", message, advice=_FATAL.get(status, "Check the model, the key and the base URL."))
    if status in (429, 529) or "rate_limit" in codes:
        return Failure("limited", message, _wait(headers))
    return Failure("passing" if status in (200, 408, 409) or status >= 500 else "request", message, _wait(headers))


def _error_in(text: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, AttributeError, RecursionError):
        body = json.loads(text)
        body = body[0] if isinstance(body, list) else body
        error = body.get("error") or (body.get("choices") or [{}])[0].get("error") or body
        return error if isinstance(error, dict) else {"message": error}
    return {}


def _wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
