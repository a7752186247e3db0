"""One request to a hosted model, through the openai SDK."""

import json
from base64 import b64encode
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import openai

from toolkit.models.apis import APIS
from toolkit.models.exchange import Reply, Request
from toolkit.models.failures import Failure, failure
from toolkit.models.model import Model


class Connection:
    def __init__(self, model: Model) -> None:
        self.model, self._api = model, APIS[model.api]
        url, key = model.credentials()
        parts = urlsplit(url)
        query, login = dict(parse_qsl(parts.query)), unquote(parts.netloc.rpartition("@")[0])
        basic = b64encode(login.encode()).decode()
        self._secrets = [each for each in (key, basic, login, *login.split(":"), *query.values()) if len(each) > 3]
        http = (
            httpx2.AsyncClient(transport=model.transport)
            if model.transport
            else openai.DefaultAioHttpClient(follow_redirects=False, limits=httpx2.Limits(max_connections=None))
        )
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=model.endpoint,
            default_query=query,
            http_client=http,
            max_retries=0,  # retries are ours: the SDK would retry a bad generation into a pass
            timeout=httpx2.Timeout(model.timeout, connect=10),
        )
        # The SDK adds the organisation and other headers from the environment, which are not for strangers.
        private = () if model.is_usual_endpoint else self._client.default_headers
        self._headers: Any = {
            name: openai.omit for name in private if name not in ("Accept", "Content-Type", "User-Agent")
        }
        self._headers["Authorization"] = f"Bearer {key}" if key else f"Basic {basic}" if login else openai.omit

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def send(self, request: Request) -> Reply | Failure:
        outcome = await self._send(request)
        if isinstance(outcome, Failure):
            message = outcome.message
            for secret in self._secrets:
                message = message.replace(secret, "[hidden]")
            return outcome._replace(message=message[:500])
        return outcome

    async def _send(self, request: Request) -> Reply | Failure:
        content = json.dumps(self.model.body(request), separators=(",", ":")).encode()
        try:
            response = await self._client.post(
                self._api.path, cast_to=httpx2.Response, content=content, options={"headers": self._headers}
            )
        except openai.APIStatusError as error:
            return failure(error.status_code, error.response.text, error.response.headers)
        except Exception as error:  # a broken connection surfaces as the SDK's error or as its transport's
            cause = error.__cause__ or error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                return Failure(
                    "unreachable",
                    f"{self.model.endpoint} cannot be reached. Check the address, and that the server is up. {cause}",
                )
            if isinstance(cause, httpx2.TimeoutException | TimeoutError):
                return Failure("stalled", f"No reply within {self.model.timeout:g} s.")
            return Failure("passing", f"The connection broke: {cause or type(cause).__name__}")
        try:
            data = json.loads(response.content)
            if not data.get("error") and not (reply := self._api.reply(data)).error:
                return reply
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        return failure(200, response.text, response.headers)
