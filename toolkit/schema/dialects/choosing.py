"""Keeping some of a file's tools, as `FILE:NAME,NAME` asks."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from toolkit.errors import ParamlabError, suggest
from toolkit.schema.tool import Tool

SOME_OF_A_FILE = re.compile(r"(.+\.(?:json|ya?ml)):([^/\\]+)", re.IGNORECASE)
MANY_TOOLS = 128  # OpenAI takes no more in a request


def chosen(tools: Sequence[Tool], names: str) -> list[Tool]:
    """`names` are parted by commas, and a `*` in one stands for any text."""
    patterns = [name.strip() for name in names.split(",")]
    for pattern in patterns:
        if not any(fnmatchcase(tool.name, pattern) for tool in tools):
            raise ParamlabError(f"no tool is named {pattern!r}. {suggest(pattern, (tool.name for tool in tools))}")
    return [tool for tool in tools if any(fnmatchcase(tool.name, pattern) for pattern in patterns)]


def too_many(tools: Sequence[Tool], file: object) -> list[str]:
    if len(tools) <= MANY_TOOLS:
        return []
    return [
        f"{file} gives {len(tools):,} tools. Every request holds them all, and OpenAI takes {MANY_TOOLS} at most. "
        f'Name those that your agent has, as in "{file}:{tools[0].name},{tools[-1].name.split("_")[0]}*".'
    ]
