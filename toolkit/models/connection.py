"""One request to a hosted model.

The openai SDK gives the HTTP client and the headers. Its request builder is passed over: it would take three times as
long as all the rest of a call, and its retries would turn a bad generation into a pass.
"""

import json
from base64 import b64encode
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import openai
from aiohttp import ClientConnectorError

from toolkit.models.apis import APIS
from toolkit.models.exchange import Reply, Request
from toolkit.models.failures import Failure, failure
from toolkit.models.model import Model
from toolkit.models.secrets import secrets_in

_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")


class Connection:
    def __init__(self, model: Model) -> None:
        self.model, self._api = model, APIS[model.api]
        url, key = model.credentials()
        parts = urlsplit(url)
        query, login = parse_qsl(parts.query), unquote(parts.netloc.rpartition("@")[0])
        basic = b64encode(login.encode()).decode()
        secrets = (key, basic, login, *login.split(":"), *(value for _, value in query), *secrets_in(model.settings))
        self._secrets = [secret for secret in secrets if len(secret) > 3]
        self._url = httpx2.URL(model.endpoint + self._api.path, params=tuple(query))
        self._extensions = {"timeout": httpx2.Timeout(model.timeout, connect=10).as_dict()}
        self._http = (
            httpx2.AsyncClient(transport=model.transport)
            if model.transport
            else openai.DefaultAioHttpClient(follow_redirects=False, limits=httpx2.Limits(max_connections=None))
        )
        # The SDK takes the organisation and other headers from the environment. Those are not for strangers.
        defaults = openai.AsyncOpenAI(api_key="unused", http_client=self._http).default_headers
        self._headers = httpx2.Headers(
            {
                name: value
                for name, value in defaults.items()
                if isinstance(value, str) and (model.is_usual_endpoint or name.lower() in _HARMLESS_HEADERS)
            }
        )
        self._headers.pop("authorization", None)
        if key or login:
            self._headers["authorization"] = f"Bearer {key}" if key else f"Basic {basic}"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def send(self, request: Request) -> Reply | Failure:
        outcome = await self._send(request)
        if isinstance(outcome, Failure):
            message = outcome.message
            for secret in self._secrets:
                message = message.replace(secret, "[hidden]")
            return outcome._replace(message=message[:500])
        if outcome.server == "ollama" and _was_cut(request, outcome):
            return Failure("request", "Ollama cut the conversation to fit its context. Raise OLLAMA_CONTEXT_LENGTH.")
        return outcome

    async def _send(self, request: Request) -> Reply | Failure:
        content = json.dumps(self.model.body(request)).encode()
        post = httpx2.Request("POST", self._url, headers=self._headers, content=content, extensions=self._extensions)
        try:
            response = await self._http.send(post)
        except httpx2.ReadTimeout:
            return Failure("stalled", f"No reply within {self.model.timeout:g} s.")
        except Exception as error:  # the transport's own classes don't tell a drop from a time-out, so see the cause
            if isinstance(error.__cause__ or error, httpx2.ConnectError | ClientConnectorError | TimeoutError):
                advice = "Check the address, and that the server is up."
                return Failure("unreachable", f"{self.model.endpoint} cannot be reached: {error}", advice=advice)
            return Failure("passing", f"The connection broke: {error or type(error).__name__}")
        try:
            data = json.loads(response.content)
            if self.model.settings.get("n", 1) != 1 and "choices" in data:  # then the choices are separate replies
                del data["choices"][1:]
            if response.is_success and not data.get("error") and not (reply := self._api.reply(data)).error:
                return reply
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        return failure(response.status_code, response.text, response.headers)


def _was_cut(request: Request, reply: Reply) -> bool:
    """Whether the server read far fewer tokens than the conversation must have. A word is at least one token."""
    contents = (message.get("content") for message in request.messages)
    return 0 < reply.input_tokens < sum(len(content.split()) for content in contents if isinstance(content, str))
