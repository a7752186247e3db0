"""Every dialect: the form of one tool, and the file around the tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from toolkit.errors import ParamlabError, suggest
from toolkit.files import Json, to_json, to_yaml
from toolkit.schema.dialects import ago
from toolkit.schema.dialects.example import Example
from toolkit.schema.dialects.forms import Bare, Form, Keyed, Named
from toolkit.schema.dialects.spelling import FLAGS
from toolkit.schema.tool import Tool

TOOLSET = "toolset"  # in `Tool.extra`: the name and label of the Cognipeer tool that holds an action


@dataclass(frozen=True)
class Dialect:
    suffix: str
    write: Callable[[Sequence[Tool]], str]
    holds_one: bool = False  # a file is one tool, with no name
    has_conditions: bool = True  # its platform knows `if`/`then`


def _json(form: Form, around: Callable[[list[Json]], Any] = list) -> Dialect:
    return Dialect(".json", lambda tools: _dumped(around([form.write(tool) for tool in tools])))


def _single(form: Form) -> Dialect:
    return Dialect(".json", lambda tools: _dumped(form.write(tools[0])), holds_one=True)


def _dumped(value: Any) -> str:
    return to_json(value, indent=2) + "\n"


def _cognipeer(tools: Sequence[Tool]) -> str:
    toolsets: dict[str, Json] = {}
    for tool in tools:
        about = tool.extra.get(TOOLSET, {"name": "tools", "label": "Tools"})
        toolsets.setdefault(to_json(about), about | {"actions": []})["actions"].append(COGNIPEER.write(tool))
    found = list(toolsets.values())
    return _dumped(found[0] if len(found) == 1 else found)


def _latitude(tools: Sequence[Tool]) -> str:
    by_name = {name: fields for tool in tools for name, fields in Keyed().write(tool).items()}
    return f"---\n{to_yaml({'tools': by_name})}---\n"


PLAIN = Named(facts=("strict",))
OPENAI = Named(facts=("strict",), within=("function",), fixed={"type": "function"})
RESPONSES = Named(facts=("strict", "defer_loading"), fixed={"type": "function"})
ANTHROPIC = Named(("input_schema",), ("strict", "cache_control", "input_examples", "defer_loading"))
GEMINI = Named(("parametersJsonSchema",), ("behavior", "response", "responseJsonSchema"))
BEDROCK = Named(("inputSchema", "json"), ("strict",), within=("toolSpec",))
MCP = Named(("inputSchema",), ("title", "outputSchema", "annotations", "icons", "execution", "_meta"))
COGNIPEER = Named(facts=("displayName",), spelling=FLAGS)

DIALECTS = {
    "plain": _json(PLAIN),
    "openai": _json(OPENAI),
    "responses": _json(RESPONSES),
    "anthropic": _json(ANTHROPIC),
    "gemini": _json(GEMINI, lambda entries: {"functionDeclarations": entries}),
    "bedrock": _json(BEDROCK, lambda entries: {"tools": entries}),
    "mcp": _json(MCP, lambda entries: {"tools": entries}),
    "json-schema": _single(Bare()),
    "cognipeer": Dialect(".json", _cognipeer, has_conditions=False),
    "latitude": Dialect(".promptl", _latitude),
    "ago": Dialect(".md", ago.write, has_conditions=False),
    "example": _single(Example()),
}
ALIASES = {
    "openai-chat": "openai",
    "openai-responses": "responses",
    "claude": "anthropic",
    "octopus": "mcp",
    "jsonschema": "json-schema",
    "schema": "json-schema",
    "promptl": "latitude",
}


def dialect_named(name: str) -> str:
    """The key in DIALECTS for a name as a user types it."""
    key = name.strip().lower().replace("_", "-")
    if (key := ALIASES.get(key, key)) not in DIALECTS:
        raise ParamlabError(f"unknown dialect {name!r}. {suggest(name, DIALECTS)}")
    return key


def file_name(dialect: str) -> str:
    return f"tools{DIALECTS[dialect_named(dialect)].suffix}"
