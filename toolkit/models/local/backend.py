"""The local model as the runner sees it. Nothing heavy is imported until there is a request to answer."""

import json
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Event

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.files import Json
from toolkit.models.exchange import Deliver, Request
from toolkit.models.local.prompt import SMOLLM_TEMPLATE
from toolkit.models.local.source import Source

# Part of the cache key. Raise it when a change to conversion, rendering, arithmetic or parsing can alter a reply.
REVISION = 1

DEFAULTS: Json = {"temperature": 0, "top_p": 1, "max_tokens": 512, "seed": None}
RULES = {
    "temperature": ("a number from 0 to 2", lambda value: type(value) in (int, float) and 0 <= value <= 2),
    "top_p": ("a number above 0 and at most 1", lambda value: type(value) in (int, float) and 0 < value <= 1),
    "max_tokens": ("a whole number above 0", lambda value: type(value) is int and value > 0),
    "seed": ("a whole number from 0 to 4294967295", lambda value: type(value) is int and 0 <= value < 2**32),
}


class LocalBackend:
    def __init__(self, source: str, settings: Json) -> None:
        refuse_unknown(settings, RULES, "local model setting")
        for name, value in settings.items():
            wanted, allows = RULES[name]
            if not allows(value):
                raise ParamlabError(f"{name} must be {wanted}, not {value!r}.")
        self._source = Source.find(source)
        self._settings = DEFAULTS | settings

    @property
    def identity(self) -> str:
        return json.dumps(["local", REVISION, self._source.name, self._source.stamp, self._settings, SMOLLM_TEMPLATE])

    def answer(self, requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        if not requests or stop.is_set():
            return
        from toolkit.models.local.batching import answer_all
        from toolkit.models.local.engine import engine_for
        from toolkit.models.local.weights import prepare

        with suppress(CancelledError):
            prepare(self._source, stop)
            answer_all(engine_for(self._source), requests, self._settings, deliver, stop)
