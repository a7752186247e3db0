"""Values as they stand in a form's field."""

from contextlib import suppress
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import is_number, parse_json, to_json
from toolkit.schema.tool import Parameter
from toolkit.suite.cells import as_text, typed


def as_typed(value: Any) -> str:
    """The text that a user would type for a value."""
    if isinstance(value, str):
        return value
    is_plain = isinstance(value, list) and value and all(map(_needs_no_quotes, value))
    return ", ".join(map(as_text, value)) if is_plain else to_json(value)


def _needs_no_quotes(value: Any) -> bool:
    text = as_text(value)
    return isinstance(value, str | int | float) and text == text.strip() != "" and not set(text) & set(",;\n[{")


def typed_list(text: str, parameter: Parameter) -> list[Any]:
    """Values of one parameter, with commas between them or as a JSON list."""
    if text.lstrip().startswith("["):
        return list(parse_json(text))
    return [typed(piece, parameter) for piece in text.split(",") if piece.strip()]


def typed_number(text: str) -> int | float:
    with suppress(ParamlabError):
        if is_number(number := parse_json(text)):
            return number  # type: ignore[no-any-return]
    raise ParamlabError(f"{text!r} is not a number.")
