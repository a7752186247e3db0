"""The keywords that Ollama drops before the model sees a tool."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from toolkit.files import copied, to_json
from toolkit.schema.keywords import extended, parts, subschemas
from toolkit.schema.lint.finding import Note, Notes
from toolkit.schema.lint.text import SAYS_FORMAT
from toolkit.schema.tool import Tool
from toolkit.schema.variant import Variant

_IN_WORDS = {
    "format": "Format: {}.",
    "pattern": "Format: matches {}.",
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "exclusiveMinimum": "More than {}.",
    "exclusiveMaximum": "Less than {}.",
    "minLength": "At least {} characters.",
    "maxLength": "At most {} characters.",
    "minItems": "At least {} items.",
    "maxItems": "At most {} items.",
    "default": "Defaults to {}.",
}
OLLAMA_DROPS = frozenset({*_IN_WORDS, "$ref"})


def dropped_keyword(tool: Tool) -> Notes:
    for path, parameter in tool.paths.items():
        places = [place for place in (parameter, parameter.item) if place]
        if any("$ref" in part for place in places for part in parts(tool.parameters, place.raw)):
            yield Note("Ollama drops `$ref`, so the model never sees the definition. Write it in place.", path=path)
        unsaid = {
            keyword: value
            for place in places
            for keyword, value in place.schema.items()
            if keyword in _IN_WORDS
            and parameter.keys
            and not _goes_without_saying(keyword, value, parameter.description)
        }
        if unsaid:
            sentences = " ".join(_IN_WORDS[keyword].format(_spelled(value)) for keyword, value in unsaid.items())
            message = f"Ollama drops {', '.join(f'`{each}`' for each in unsaid)}. Add to the description: {sentences}"
            yield Note(message, {"description": extended(parameter.description, sentences)}, path)


def _goes_without_saying(keyword: str, value: Any, description: str) -> bool:
    if keyword in ("format", "pattern"):
        return bool(SAYS_FORMAT.search(description))
    is_obvious = value is None or (keyword.startswith("min") and value in (0, 1))
    return is_obvious or bool(re.search(rf"(?<!\w){re.escape(_spelled(value))}(?!\w)", description, re.I))


def _spelled(value: Any) -> str:
    return value if value and isinstance(value, str) else to_json(value)


def untested_on_ollama(baseline: Sequence[Tool], variant: Variant) -> bool:
    """Whether a variant changes something, and Ollama drops all of the change."""
    edited = variant.apply(baseline)
    differs = list(map(repr, edited)) != list(map(repr, baseline))
    return differs and list(_as_seen(edited)) == list(_as_seen(baseline))


def _as_seen(tools: Sequence[Tool]) -> Iterator[str]:
    for tool in tools:
        root = copied(tool.parameters)
        for schema in subschemas(root):
            for keyword in (*OLLAMA_DROPS, "$defs", "definitions"):  # with no `$ref`, nothing leads to a definition
                schema.pop(keyword, None)
        yield to_json(vars(replace(tool, parameters=root)))
