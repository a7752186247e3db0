"""A live MCP server. It is asked for its list of tools, and none of them is called."""

import logging
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from tempfile import TemporaryFile
from typing import Any, TextIO, cast

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.schema.dialects.child import last_words, watched
from toolkit.schema.dialects.listing import Listing, awaited, cause

TIMEOUT = 60
MAX_TOOLS = 10_000


@dataclass(frozen=True)
class McpServer:
    """A command that speaks MCP over stdio, as one text or a list of words, or the URL of a streamable HTTP server.

    `token_env` names the environment variable that holds a URL's bearer token. `timeout` is in seconds, for all of it.
    """

    command_or_url: str | Sequence[str | os.PathLike[str]] = field(repr=False)  # either may hold a key
    token_env: str | None = field(default=None, repr=False)
    _: KW_ONLY
    timeout: float = TIMEOUT

    def listing(self) -> Listing:
        target = self.command_or_url
        with _quiet_sdk():
            if isinstance(target, str) and re.match(r"(?i)\s*https?://", target):
                return self._over_http(target.strip())
            if self.token_env:
                raise ParamlabError("a token is for a server's URL. A command gets your whole environment as it is.")
            return self._over_stdio(_words(target))

    def _over_stdio(self, words: list[str]) -> Listing:
        from mcp import StdioServerParameters, stdio_client

        program, *arguments = watched(words)
        parameters = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        with TemporaryFile() as log:
            try:
                return awaited(list_tools, stdio_client(parameters, cast(TextIO, log)), self.timeout)
            except Exception as error:
                raise ParamlabError(f"the MCP server {self._failure(error)}.{last_words(log)}") from None

    def _over_http(self, url: str) -> Listing:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        token, statuses = self._token(), []

        async def note(response: httpx2.Response) -> None:  # the SDK's errors leave the status out
            if response.request.method == "POST":
                statuses.append(response.status_code)

        async def ask() -> Listing:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            async with httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note]}) as http:
                return await list_tools(streamable_http_client(url, http_client=http), self.timeout)

        try:
            return awaited(ask)
        except Exception as error:
            failure = self._refusal(statuses[-1]) if statuses and statuses[-1] >= 400 else self._failure(error)
            raise ParamlabError(f"the MCP server {failure.replace(token, '…') if token else failure}.") from None

    def _token(self) -> str:
        if not self.token_env:
            return ""
        token = os.environ.get(self.token_env, "").strip().removeprefix("Bearer ")
        if not re.fullmatch(r"[!-~]+", token):
            name = self.token_env if re.fullmatch(r"[A-Z_]+\d?", self.token_env) else "of that name"  # not a token
            raise ParamlabError(f"the environment variable {name} holds no token. Set it, and give only its name.")
        return token

    def _refusal(self, status: int) -> str:
        if status in (401, 403) and self.token_env:
            return f"answered {status}: it refuses the token in {self.token_env}"
        if status in (401, 403):
            return f"answered {status}. Name the variable that holds its token (--mcp-token-env, `token_env`)"
        hint = ". Give the URL of its streamable HTTP endpoint, which often ends in /mcp" if status < 500 else ""
        return f"answered {status}{hint}"

    def _failure(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return (
                f"did not list its tools in {self.timeout:g} s. If it is slow, wait longer (--mcp-timeout, `timeout`)"
            )
        if "Connection closed" in cause(error):
            return "stopped before it listed its tools"
        return f"did not list its tools: {cause(error)}"


async def list_tools(server: Any, timeout: float = TIMEOUT) -> Listing:
    """`server` is a transport, or a server object of the SDK."""
    from anyio import fail_after
    from mcp import Client

    entries: list[Json] = []
    cursors: list[str | None] = [None]
    with fail_after(timeout):
        async with Client(server, cache=None) as client:
            while client.server_capabilities.tools is not None:
                page = await client.list_tools(cursor=cursors[-1])
                entries += map(mcp_entry, page.tools)
                if not page.next_cursor:
                    break
                if page.next_cursor in cursors or max(len(entries), len(cursors)) > MAX_TOOLS:
                    raise ValueError(f"its pages repeat, or hold over {MAX_TOOLS:,} tools")
                cursors.append(page.next_cursor)
            return Listing(entries, client.instructions or "")


def mcp_entry(tool: Any) -> Json:
    return dict(tool.model_dump(mode="json", by_alias=True, exclude_none=True))


def _words(command: str | Sequence[str | os.PathLike[str]]) -> list[str]:
    if isinstance(command, str):
        try:
            command = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
        except ValueError:
            raise ParamlabError("the MCP server's command has a quote that is not closed.") from None
    words = [os.path.expanduser(word) for word in command]  # noqa: PTH111 (a Path would respell a URL)
    if not words:
        raise ParamlabError('give the MCP server\'s command, as in "python server.py", or its URL.')
    if "=" in words[0] or {"&&", "|", ";"} & set(words):
        raise ParamlabError("no shell runs the MCP server's command. Set its variables and its folder beforehand.")
    if not shutil.which(words[0]):
        raise ParamlabError(
            f"there is no program {words[0]!r}. Give the MCP server's whole command, "
            'as in "python server.py", or a URL that starts with http:// or https://.'
        )
    return words


@contextmanager
def _quiet_sdk() -> Iterator[None]:
    """It logs a traceback for each stray line that a server prints, and httpx2 logs whole URLs."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("mcp", "client", "httpx2"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
