"""One AGO parameter: its type and options in words, to and from JSON Schema."""

import re
from contextlib import suppress
from typing import Any

from toolkit.errors import ParamlabError, suggest
from toolkit.files import Json, parse_json, to_json
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter

Cells = dict[str, str]
COLUMNS = ("Parameter", "Type", "Options", "Description")

_TYPES: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
    "uuid": {"type": "string", "format": "uuid"},
    "object": {"type": "object"},
    "enum": {"type": "string"},
}
_ALIASES = {"string": "str", "text": "str", "integer": "int", "number": "float", "boolean": "bool", "dict": "object"}
TYPE_WORDS = (*_TYPES, *_ALIASES, "array", "list")
_ARRAY = re.compile(r"(\w*?) ?(?:array|list|\[\])|(?:array|list)(?: of |\[)(\w+)\]?")
_DEFAULT = re.compile(r"\( *default *[:=](.*)\) *$|(?:^|,) *default *[:=](.*)", re.IGNORECASE)
_RANGE = re.compile(r"(-?\d+(?:\.\d+)?) *(?:-|–|to) *(-?\d+(?:\.\d+)?)")
_NOTHING = ("", "-", "–", "—")


def schema_of(cells: Cells) -> Json:
    word = " ".join(cells.get("Type", "").strip("` ").lower().split())
    if array := _ARRAY.fullmatch(word):
        word = array[1] or array[2] or "str"
    if (word := _ALIASES.get(word, word)) not in _TYPES:
        raise ParamlabError(f"unknown type {word!r}. {suggest(word, _TYPES)}")
    schema, options, default = dict(_TYPES[word]), cells.get("Options", ""), cells.get("Default", "")
    if stated := _DEFAULT.search(options):
        options, default = options[: stated.start()], stated[1] or stated[2] or ""
    kind, options, default = schema["type"], options.strip(), default.strip()
    if kind in ("integer", "number") and (bounds := _RANGE.fullmatch(options)):
        schema.update(minimum=_value(bounds[1], kind), maximum=_value(bounds[2], kind))
    elif options not in _NOTHING and kind != "boolean":
        schema["enum"] = _values(options, kind)
    if array:
        schema = {"type": "array", "items": schema}
    if (description := cells.get("Description", "").strip()) not in _NOTHING:
        schema["description"] = description
    if default not in _NOTHING:
        schema["default"] = _values(default, kind) if array else _value(default, kind)
    return schema


def _values(text: str, kind: str) -> list[Any]:
    return [_value(each, kind) for each in text.split(",") if each.strip()]


def _value(text: str, kind: str) -> Any:
    """A value of the wrong type is kept, for lint to report."""
    text = text.strip().strip('`"“”')
    if kind != "string":
        with suppress(ParamlabError):
            return parse_json(text.lower())
    return text


def cells_of(parameter: Parameter) -> Cells:
    """A parameter's row, less whatever would not read back the same."""
    schema = parameter.element.schema
    kind = "object" if parameter.children else parameter.element.type
    known = [word for word, typed in _TYPES.items() if typed == {"type": kind, "format": schema.get("format")}]
    word = next(iter(known + [word for word, typed in _TYPES.items() if typed == {"type": kind}]), "str")
    kind, values = _TYPES[word]["type"], [value for value in listed(schema, "enum") if value is not None]
    options = "true/false" if word == "bool" else ""
    if values and not options and _values(_spelled(values), kind) == values and _is_plain(_spelled(values)):
        word, options = "enum" if word == "str" else word, _spelled(values)
    elif _RANGE.fullmatch(bounds := f"{schema.get('minimum')}-{schema.get('maximum')}") and kind != "string":
        options = bounds
    default = parameter.schema.get("default")
    text = _spelled(default if isinstance(default, list) else [default])
    if default is not None and _is_plain(text) and (_values if parameter.item else _value)(text, kind) == default:
        options = f"{options} (default: {text})".strip()
    word += " array" * bool(parameter.item)
    return dict(zip(COLUMNS, (parameter.name, word, options or "-", parameter.description), strict=True))


def _spelled(values: list[Any]) -> str:
    return ", ".join(value if isinstance(value, str) else to_json(value) for value in values)


def _is_plain(text: str) -> bool:
    return text not in _NOTHING and text.isprintable() and not _DEFAULT.search(text)
