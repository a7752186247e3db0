"""JSON, as people type it."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

from toolkit.errors import ParamlabError

Json = dict[str, Any]

MAX_DEPTH = 100


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


_STRING = r'("[^"\\\n]*(?:\\.[^"\\\n]*)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*(?:[]}]|\Z))")


def plain_json(text: str) -> str:
    """The text with its comments and trailing commas blanked, so that every position stays the same."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return text


def _unique(pairs: list[tuple[Any, Any]]) -> Json:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ParamlabError(f"the key {key!r} is given twice in one object. Keep one.")
    return mapping


def _not_a_number(name: str) -> NoReturn:
    raise ParamlabError(f"{name} is not a JSON value.")


JSON = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_not_a_number)
_SLIPS = {"+": 'JSON cannot join text with "+". Write it as one string', "`": "remove the lines that start with ```"}


def parse_json(text: str, first_line: int = 1) -> Any:
    """Parse JSON as people type it, with comments and trailing commas."""
    try:
        value = JSON.decode(plain_json(text))
    except json.JSONDecodeError as error:
        cause = _SLIPS.get(error.doc[error.pos : error.pos + 1], error.msg)
        line = error.lineno + first_line - 1
        raise ParamlabError(f"line {line}: not valid JSON at column {error.colno}: {cause}.") from None
    except (ValueError, ParamlabError) as error:  # these carry no position, but a text of one line needs none
        place = "" if "\n" in text.strip() else f"line {first_line}: "
        raise ParamlabError(f"{place}{error}") from None
    except RecursionError:
        raise too_deep() from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        check_depth(value)
    return value


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not isinstance(value, dict | list) or not (level := [c for c in children if isinstance(c, dict | list)]):
            return
    raise too_deep()


def too_deep() -> ParamlabError:
    return ParamlabError(f"the data is nested deeper than the limit of {MAX_DEPTH} levels.")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def copied(value: Any) -> Any:
    """Unlike `deepcopy`, this parts the places that a YAML alias made one object."""
    if isinstance(value, dict):
        return {key: copied(each) for key, each in value.items()}
    return [copied(each) for each in value] if isinstance(value, list) else value
