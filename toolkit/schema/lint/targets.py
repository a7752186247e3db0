"""Each provider's own rules."""

import re

from toolkit.schema.keywords import listed, parts, subschemas
from toolkit.schema.lint.finding import Note, Notes, Rule, Rules, each
from toolkit.schema.lint.ollama import dropped_keyword
from toolkit.schema.strict import NOT_STRICT, to_strict
from toolkit.schema.tool import Parameter, Tool

_GEMINI_LACKS = frozenset({"oneOf", "allOf", "const", "exclusiveMinimum", "exclusiveMaximum", "if"})
AZURE_DESCRIPTION_LENGTH = 1024


def _respelled(name: str, characters: str, length: int, first: str) -> str:
    name = re.sub(f"[^{characters}]", "_", name)
    return (name if re.match(f"[{first}]", name) else f"_{name}")[:length]


def tool_name(characters: str, length: int, first: str = "") -> Rule:
    def rule(tool: Tool) -> Notes:
        if (name := _respelled(tool.name, characters, length, first or characters)) != tool.name:
            start = f", starting with [{first}]" if first else ""
            yield Note(f"A name is at most {length} of [{characters}]{start}. Write {name!r}.", {"rename": name})

    return rule


def gemini_parameter_name(parameter: Parameter) -> Notes:
    if (name := _respelled(parameter.name, "A-Za-z0-9_", 64, "A-Za-z_")) != parameter.name:
        yield Note(f"A name is at most 64 of [A-Za-z0-9_], with no digit first. Write {name!r}.", {"rename": name})


def description_length(tool: Tool) -> Notes:
    if (extra := len(tool.description) - AZURE_DESCRIPTION_LENGTH) > 0:
        yield Note(f"Azure takes a description of at most {AZURE_DESCRIPTION_LENGTH:,} characters. Cut {extra:,}.")


def strict_mode(tool: Tool) -> Notes:
    for loss in to_strict(tool)[1]:
        path, _, what = loss.partition(": strict mode ")
        yield Note(f"Strict mode {what} If you use it, check that the description says what matters.", path=path)


def not_strict(parameter: Parameter) -> Notes:
    place = parameter.element
    if optional := [name for name, child in place.children.items() if not child.required]:
        yield Note(f"`strict` needs every property required. Require {', '.join(optional)}, with null as a value.")
    if place.type == "object" and place.schema.get("additionalProperties") is not False:
        fix = None if parameter.item else {"additionalProperties": False}
        yield Note("`strict` needs `additionalProperties: false` on every object. Add it.", fix)
    if isinstance(place.raw, dict) and (refused := [keyword for keyword in NOT_STRICT if keyword in place.raw]):
        yield Note(f"`strict` refuses `{refused[0]}`. Say it in a description instead.")


def if_strict(tool: Tool) -> Notes:
    """OpenAI refuses a tool that says `strict: true` and is not."""
    if tool.extra.get("strict") is True:
        yield from each(not_strict, root=True)(tool)


def strict_limits(tool: Tool) -> Notes:
    sizes = [
        ("properties", 5000, len(tool.paths) - 1),
        ("levels", 10, max(len(parameter.keys) for parameter in tool.paths.values())),
        ("enum values", 1000, sum(len(listed(schema, "enum")) for schema in subschemas(tool.parameters))),
    ]
    for noun, limit, size in sizes:
        if size > limit:
            yield Note(f"Strict mode takes at most {limit:,} {noun}, and this has {size:,}. Split the tool.")


def gemini_keywords(tool: Tool) -> Notes:
    for path, parameter in tool.paths.items():
        schemas = [part for place in (parameter, parameter.item) if place for part in parts(tool.parameters, place.raw)]
        if used := _GEMINI_LACKS.intersection(keyword for schema in schemas for keyword in schema):
            names = ", ".join(f"`{keyword}`" for keyword in sorted(used))
            yield Note(f"Gemini's `parameters` has no {names}. Send the schema as `parametersJsonSchema`.", path=path)


_PLAIN_NAME: Rules = {"tool-name": ("error", tool_name("A-Za-z0-9_-", 64))}
_OPENAI: Rules = _PLAIN_NAME | {
    "not-strict": ("error", if_strict),
    "strict-limits": ("warning", strict_limits),
    "strict-mode": ("info", strict_mode),
}

TARGETS: dict[str, Rules] = {
    "openai": _OPENAI,
    "azure": _OPENAI | {"description-length": ("error", description_length)},
    "anthropic": _PLAIN_NAME,
    "gemini": {
        "tool-name": ("error", tool_name("A-Za-z0-9_.:-", 128, "A-Za-z_")),
        "parameter-name": ("error", each(gemini_parameter_name)),
        "unsupported-keyword": ("warning", gemini_keywords),
    },
    "bedrock": _PLAIN_NAME,
    "mcp": {"tool-name": ("error", tool_name("A-Za-z0-9._-", 128))},
    "ollama": {"dropped-keyword": ("warning", dropped_keyword)},
}
