"""A hosted model: its headers, what its responses mean, and the secrets that are kept out of its errors."""

import asyncio
import json
import os
import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from threading import Event
from urllib.parse import parse_qsl, quote_plus, unquote, urlencode, urlsplit

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.messages import text_of
from toolkit.models.apis import APIS
from toolkit.models.connection import Stalled, Unreachable, connected
from toolkit.models.exchange import Deliver, Reply, Request
from toolkit.models.failures import Failure, failure_of
from toolkit.models.history import mended
from toolkit.models.model import Model, masked
from toolkit.models.pacing import Pace
from toolkit.models.sender import Sender

_SECRET_IN_QUERY = re.compile("[^=]*(key|token|sig|secret|pass|code)", re.I)
_OPENAI_HEADER_VARIABLES = {"OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS"}
_OLLAMA_CUT = "Ollama cut the conversation to fit its context. Raise OLLAMA_CONTEXT_LENGTH."


class HostedBackend:
    underway = 0.0
    _sender: Sender | None = None

    def __init__(self, model: Model) -> None:
        self._model, self._api, address = model, APIS[model.api], urlsplit(model.url)
        self._login, self._query = unquote(address.netloc.rpartition("@")[0]), parse_qsl(address.query)
        self._encoded_login = b64encode(self._login.encode()).decode()
        public = [pair for pair in address.query.split("&") if not _SECRET_IN_QUERY.match(pair)]
        self.identity = json.dumps([model.endpoint, public, model.api, model.name, model.settings], sort_keys=True)

    def answer(self, requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        asyncio.run(self._answer(requests, deliver, stop))

    def notice(self) -> str:
        return self._sender.notice if self._sender else ""

    def abandon(self) -> None:
        if self._sender:
            self._sender.is_abandoned = True

    async def _answer(self, requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        model, self._key, self._headers = self._model, self._model.credentials(), self._model.headers()
        url = model.endpoint + self._api.path + (f"?{urlencode(self._query)}" if self._query else "")
        self._mended: dict[int, list[Json]] = {}  # by the id() of the conversation that each stands for
        async with connected(url, self._all_headers(), model.timeout, model.transport) as self._connection:
            pace = Pace(model.concurrency, model.timeout)
            self._sender = Sender(model.label, self._send, pace, deliver, stop)
            await self._sender.send_all(requests)

    def _all_headers(self) -> dict[str, str]:
        headers = {"accept": "application/json", "content-type": "application/json", "user-agent": "paramlab"}
        if self._model.is_usual_endpoint and self._api.provider == "OPENAI":  # they are not for strangers
            headers |= _openai_headers()
        headers |= self._api.headers(self._key)
        if self._login and not self._key:
            headers["authorization"] = f"Basic {self._encoded_login}"
        return headers | self._headers

    async def _send(self, request: Request) -> Reply | Failure:
        messages = self._mended.get(id(request.messages), request.messages)
        try:
            body = self._model.body(Request(request.tools, messages))
        except ParamlabError as error:  # this API has no form for the conversation
            return Failure("text", str(error))
        outcome = await self._post(json.dumps(body).encode())
        if isinstance(outcome, Failure):
            if outcome.calls:
                return Reply(calls=outcome.calls)
            if outcome.kind in ("request", "passing") and (better := mended(messages, outcome.message)):
                self._mended[id(request.messages)] = better
                return Failure("mended", "")
            message = self._without_secrets(outcome.message)[:500]
            return Reply(fault=message) if outcome.kind == "generation" else outcome._replace(message=message)
        if outcome.server == "ollama":
            words = sum(len(text_of(message).split()) for message in request.messages)
            if 0 < outcome.input_tokens < words:  # a word is at least one token
                return Failure("text", _OLLAMA_CUT)
        return outcome

    async def _post(self, content: bytes) -> Reply | Failure:
        try:
            response = await self._connection(content)
        except Stalled:
            return Failure("stalled", f"No reply within {self._model.timeout:g} s.")
        except Unreachable as error:
            advice = "Check the address, and that the server is up."
            return Failure("unreachable", f"{self._model.endpoint} cannot be reached: {error}", advice=advice)
        except Exception as error:
            return Failure("passing", f"The connection broke: {error or type(error).__name__}")
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):  # not in a reply's shape
            data = json.loads(response.content)
            if 200 <= response.status < 300 and not data.get("error"):
                return self._api.reply(data, self._model.settings)
        return failure_of(response.status, response.content.decode(errors="replace"), response.headers)

    def _without_secrets(self, message: str) -> str:
        secrets = [self._key, self._encoded_login, self._login, *self._login.split(":")]
        secrets += [value for _, value in self._query]
        secrets += [part for value in self._headers.values() for part in (value, value.rpartition(" ")[2])]
        masked(self._model.settings, mask=secrets.append)
        for secret in sorted(map(str, secrets), key=len, reverse=True):  # since one may be a part of another
            if len(secret) >= 4:  # to hide anything shorter would garble the message
                message = re.sub("".join(map(_any_spelling, secret)), "[hidden]", message)
        return message


def _openai_headers() -> dict[str, str]:
    """What OpenAI's SDK takes from the environment, such as the organisation. It takes half a second to import."""
    if not _OPENAI_HEADER_VARIABLES & os.environ.keys():
        return {}
    import openai

    with openai.OpenAI(api_key="unused") as client:
        headers = {name.lower(): value for name, value in client.default_headers.items() if isinstance(value, str)}
    headers.pop("authorization", None)
    return headers


def _any_spelling(character: str) -> str:
    """A pattern for it as a URL spells it, as JSON does, or plain. A server may quote the request in any of these."""
    spellings = dict.fromkeys([quote_plus(character), json.dumps(character)[1:-1], character])
    return f"(?:{'|'.join(map(re.escape, spellings))})"
