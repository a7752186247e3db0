"""Which model to ask, where, and with what settings."""

import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

from toolkit.errors import ParamlabError, ServiceError, refuse_unknown
from toolkit.files import Json
from toolkit.models.apis import APIS
from toolkit.models.exchange import Backend, Request
from toolkit.models.local.catalog import DEFAULT
from toolkit.models.secrets import masked

OPENAI = "https://api.openai.com/v1"
_SECRET = re.compile("key|token|sig|secret|pass|code", re.I)  # in the name of a query parameter


class Model:
    """`Model("local")`, `Model("local:PATH_OR_REPO")`, or a hosted model's name.

    Any other keyword, such as `temperature`, is sent with each request. A key is only ever read from the environment.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        base_url: str | None = None,
        api_key_env: str | None = None,
        api: str | None = None,
        label: str | None = None,
        concurrency: int | None = None,
        timeout: float = 300.0,
        transport: Any = None,
        **settings: Any,
    ) -> None:
        self.name = name or os.environ.get("PARAMLAB_MODEL") or "local"
        if self.name in ("local", "local:"):  # so that a result names the model, whichever is the default by then
            self.name = f"local:{DEFAULT}"
        self.is_local = self.name.partition(":")[0] == "local"
        if base_url and not name and self.is_local:
            raise ParamlabError("with a base URL, also give the name of a model that it serves (--model).")
        self.label = label or self.name
        self.concurrency, self.timeout, self.transport, self.settings = concurrency, timeout, transport, settings
        if concurrency is not None and concurrency < 1:
            raise ParamlabError("concurrency must be 1 or more.")
        if secrets := [key for key in settings if re.search("api.?key|authorization|headers", key, re.I)]:
            raise ParamlabError(
                f"`{secrets[0]}` is not taken. Put the key in an environment variable, and name it in `api_key_env`."
            )
        if taken := settings.keys() & {"model", "messages", "input", "tools", "stream"}:
            raise ParamlabError(f"`{min(taken)}` is not a setting that you can give.")
        if api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", api_key_env):
            raise ParamlabError("`api_key_env` takes the name of an environment variable, not the key itself.")
        usual = os.environ.get("OPENAI_BASE_URL")
        self._url = "" if self.is_local else (base_url or usual or OPENAI).strip()
        self.endpoint = _without_secrets(self._url) if self._url else ""
        # OPENAI_API_KEY goes only where its owner has sent it before.
        self.is_usual_endpoint = self.endpoint == OPENAI or self._url.rstrip("/") == (usual or "").strip().rstrip("/")
        self.key_name = api_key_env
        self.api = "chat" if self.is_local else api or ("responses" if self.endpoint == OPENAI else "chat")
        refuse_unknown([self.api], APIS, "API")

    def __repr__(self) -> str:
        return f"Model({self.name!r}{f', base_url={self.endpoint!r}' if self.endpoint else ''})"

    def beside(self, name: str, **options: Any) -> "Model":
        """Another model at the same address, with the same key."""
        where: Json = {"base_url": self._url or None, "api_key_env": self.key_name, "api": self._url and self.api}
        return Model(name, **where | options)

    def written(self) -> Json:
        """All that a run records of the model."""
        where = {} if self.is_local else {"endpoint": self.endpoint, "api": self.api}
        return {"label": self.label, "name": self.name, **where, "settings": masked(self.settings)}

    def body(self, request: Request) -> Json:
        """Exactly what is sent for a request."""
        return {"model": self.name, **APIS[self.api].body(request), **self.settings}

    def backend(self) -> Backend:
        if self.is_local:
            from toolkit.models.local import LocalBackend

            return LocalBackend(self.name.partition(":")[2], self.settings)
        from toolkit.models.hosted import HostedBackend

        query = [pair for pair in urlsplit(self._url).query.split("&") if not _SECRET.search(pair.partition("=")[0])]
        identity = json.dumps([self.endpoint, query, self.api, self.name, self.settings], sort_keys=True)
        return HostedBackend(self, identity)

    def credentials(self) -> tuple[str, str]:
        """The address as given, and the key for it, which may be empty."""
        name = self.key_name or ("OPENAI_API_KEY" if self.is_usual_endpoint else "")
        key = os.environ.get(name, "").strip() if name else ""
        if not key and self.key_name:
            # The name is shown only if it looks like one, in case it is a key pasted in the wrong place.
            raise ServiceError(f"the key's environment variable{f' {name}' if name.isupper() else ''} is not set.")
        if not key and self.endpoint == OPENAI:
            raise ServiceError(
                f"{self.name} needs a key: set OPENAI_API_KEY. Or give a base URL, or use the model `local`."
            )
        if not (key.isascii() and key.isprintable()):
            raise ServiceError(f"{name} holds characters that no key has. Set it again.")
        return self._url, key


def _without_secrets(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise ParamlabError("the base URL must be a web address, such as http://localhost:11434/v1.")
