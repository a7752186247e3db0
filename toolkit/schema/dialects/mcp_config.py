"""A client's list of MCP servers, which says how to reach tools and holds none."""

import re
import shlex
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.schema.dialects.child import SECRET_NAME

_KEYS = ("mcpServers", "mcp_servers", "servers", "context_servers", "mcp")
_ADDRESSES = ("command", "url", "serverUrl", "httpUrl")
_HARMLESS = ("-y", "--yes", "-m", "--rm", "-i", "--from", "--with", "--package")  # flags that no secret follows
_PLAIN = re.compile(r"[\w@~./\\: -]*")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{12}|[A-Za-z]{24}")


def refuse_config(value: Any) -> None:
    """The commands are only shown, since no file may start a program."""
    if servers := _servers(value):
        lines = [f"  {name}: {_flags(server)}" for name, server in servers.items()]
        opening = "it lists MCP servers, not tools. Give a server's flags in its place, with each … filled in:"
        raise ParamlabError("\n".join([opening, *lines]))


def _servers(value: Any) -> Json:
    """A file may hold them at its top, under one of the keys, or under two, as VS Code's settings do."""
    if not isinstance(value, dict) or "tools" in value:
        return {}
    for key in _KEYS:
        if isinstance(inner := value.get(key), dict) and (found := _entries(inner) or _servers(inner)):
            return found
    return {name: each for name, each in _entries(value).items() if isinstance(each.get("args"), list)}


def _entries(value: Json) -> Json:
    return {name: each for name, each in value.items() if isinstance(each, dict) and _address(each)}


def _address(server: Json) -> list[str]:
    found: Any = next((server[key] for key in _ADDRESSES if isinstance(server.get(key), str | list)), [])
    return [str(word) for word in (found if isinstance(found, list) else [found])]


def _flags(server: Json) -> str:
    arguments = server["args"] if isinstance(server.get("args"), list) else []
    words = [*_address(server), *map(str, arguments)]
    shown = [_shown(word, before) for before, word in zip(["", *words], words, strict=False)]
    command = " ".join(shlex.quote(word) if " " in word and len(words) > 1 else word for word in shown)
    token = " --mcp-token-env VAR" if server.get("headers") else ""
    names = ", ".join(map(str, server["env"])) if isinstance(server.get("env"), dict) else ""
    return f'--mcp "{command}"{token}{f" (first set {names})" if names else ""}'


def _shown(word: str, before: str) -> str:
    """Only what is plainly a program, a flag, a path or an address. The value of a long flag might be anything."""
    if url := re.match(r"(https?://)(?:[^/]*@)?([\w.:-]*)([\w./-]*)(.*)", word):
        path = "/".join("…" if len(part) > 15 or _RANDOM.search(part) else part for part in url[3].split("/"))
        return f"{url[1]}{url[2]}{path}{'…' if url[4] else ''}"
    if named := re.match(r"([\w-]+)=", word):
        return f"{named[1]}=…"
    if re.fullmatch(r"-[a-zA-Z]|--[a-z-]+", word) or (before == "-e" and re.fullmatch(r"[A-Z_]+", word)):
        return word
    is_value = before.startswith("-") and "=" not in before and before not in _HARMLESS
    is_path = re.match(r"[~.]?[/\\]|[A-Z]:\\|\.$", word) and not SECRET_NAME.search(before)
    is_doubtful = (
        word.startswith("-") or _RANDOM.search(word) or "://" in word or re.search(r"(?i):.*@|: |bearer ", word)
    )
    return "…" if (is_value and not is_path) or is_doubtful or not _PLAIN.fullmatch(word) else word
