"""Each provider's own rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from toolkit.files import Json, to_json
from toolkit.schema.editing import Draft
from toolkit.schema.keywords import listed, parts, subschemas
from toolkit.schema.lint.finding import Note, Notes, Rule, Rules, each
from toolkit.schema.strict import to_strict
from toolkit.schema.tool import Parameter, Tool
from toolkit.schema.variant import Variant

_BOUNDS = (
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
)
OLLAMA_DROPS = frozenset({"pattern", "format", "default", "$ref", *_BOUNDS})
_GEMINI_LACKS = frozenset({"oneOf", "allOf", "const", "exclusiveMinimum", "exclusiveMaximum"})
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


def strict_limits(tool: Tool) -> Notes:
    sizes = [
        ("properties", 5000, len(tool.paths) - 1),
        ("levels", 10, max(len(parameter.keys) for parameter in tool.paths.values())),
        ("enum values", 1000, sum(len(listed(schema, "enum")) for schema in subschemas(tool.parameters))),
    ]
    for noun, limit, size in sizes:
        if size > limit:
            yield Note(f"Strict mode takes at most {limit:,} {noun}, and this has {size:,}. Split the tool.")


def unsupported(keywords: frozenset[str], message: str) -> Rule:
    def rule(tool: Tool) -> Notes:
        for path, parameter in tool.paths.items():
            places = [place.raw for place in (parameter, parameter.item) if place]
            if (
                used := {keyword for raw in places for part in parts(tool.parameters, raw) for keyword in part}
                & keywords
            ):
                yield Note(message.format(", ".join(f"`{keyword}`" for keyword in sorted(used))), path=path)

    return rule


def untested_on_ollama(baseline: Sequence[Tool], variant: Variant) -> bool:
    """Whether a variant changes something, and Ollama drops all of the change."""
    edited = variant.apply(baseline)
    differs = list(map(repr, edited)) != list(map(repr, baseline))
    return differs and list(_seen_on_ollama(edited)) == list(_seen_on_ollama(baseline))


def _seen_on_ollama(tools: Sequence[Tool]) -> Iterator[str]:
    for tool in tools:
        root: Json = Draft(tool.parameters).root
        for schema in subschemas(root):
            for keyword in (*OLLAMA_DROPS, "$defs", "definitions"):  # with no `$ref`, nothing leads to a definition
                schema.pop(keyword, None)
        yield to_json(vars(replace(tool, parameters=root)))


_PLAIN_NAME: Rules = {"tool-name": ("error", tool_name("A-Za-z0-9_-", 64))}
_OPENAI: Rules = _PLAIN_NAME | {"strict-limits": ("warning", strict_limits), "strict-mode": ("info", strict_mode)}
_NOT_GEMINI = "Gemini's `parameters` has no {}. Send the schema as `parametersJsonSchema`."
_NOT_OLLAMA = "Ollama drops {} before the model sees the tool. Say it in the description, or inline a `$ref`."

TARGETS: dict[str, Rules] = {
    "openai": _OPENAI,
    "azure": _OPENAI | {"description-length": ("error", description_length)},
    "anthropic": _PLAIN_NAME,
    "gemini": {
        "tool-name": ("error", tool_name("A-Za-z0-9_.:-", 128, "A-Za-z_")),
        "parameter-name": ("error", each(gemini_parameter_name)),
        "unsupported-keyword": ("warning", unsupported(_GEMINI_LACKS, _NOT_GEMINI)),
    },
    "bedrock": _PLAIN_NAME,
    "mcp": {"tool-name": ("error", tool_name("A-Za-z0-9._-", 128))},
    "ollama": {"dropped-keyword": ("warning", unsupported(OLLAMA_DROPS, _NOT_OLLAMA))},
}
