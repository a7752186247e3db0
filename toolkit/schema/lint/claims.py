"""What a parameter's description says about its values, as schema keywords."""

import re
from typing import Any

from toolkit.files import Json
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter

_NUMBER = r"(-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d+)?)(?![.,]?\d)"
_RANGE = rf"(?:\(|[,:] |\bbetween |\bfrom |\brange ){_NUMBER} ?(?:-|–|to|and) ?{_NUMBER}"
_LEAST = rf"\b(?:min(?:imum)?(?: is| of|:)?|at least) {_NUMBER}"
_MOST = rf"\b(?:max(?:imum)?(?: is| of|:)?|at most|up to|no more than) {_NUMBER}"
_NO_UNIT = r"(?= ?[),;]|\.?$|\. | and | inclusive)"  # "up to 30 seconds" may describe milliseconds
# By type: the two keywords, and what follows a number that is about them.
_BOUNDS = {
    "integer": ("minimum", "maximum", _NO_UNIT),
    "number": ("minimum", "maximum", _NO_UNIT),
    "string": ("minLength", "maxLength", r" char(?:acter)?s?\b"),
    "array": ("minItems", "maxItems", rf"(?: (?:items?|entries|elements?)\b|{_NO_UNIT})"),
}
_QUOTED = r"""(?<!\w)['"`]([^'"`]*)['"`]"""
_DEFAULT = re.compile(rf"\bdefaults?(?: is| to|:| =)? ?(?:{_QUOTED}|(-?[\w-]+(?:[.,]\d+)*)(?=[).,;]|$))", re.I)
_CHOICES = re.compile(
    r"\b(?:one of|either|options(?: are|(?=:))|(?:valid|allowed|possible) values(?: are)?)\b:? (?!are\b)(.*)", re.I
)


def bounds(parameter: Parameter) -> Json:
    if parameter.type not in _BOUNDS:
        return {}
    low, high, unit = _BOUNDS[parameter.type]
    stated: dict[str, str] = {}
    for pattern, keywords in ((_RANGE, [low, high]), (_LEAST, [low]), (_MOST, [high])):
        if match := re.search(pattern + unit, parameter.description, re.I):
            stated.update(zip(keywords, match.groups(), strict=True))
    # Of an array of numbers, "(1-5)" is as likely to be about the elements.
    about_elements = parameter.item and parameter.item.type in ("integer", "number")
    return {} if about_elements else {keyword: _number(text) for keyword, text in stated.items()}


def _number(text: str) -> float:
    number = float(text.replace(",", ""))
    return int(number) if number.is_integer() else number


def default(parameter: Parameter) -> Any:
    """The default, where the description gives a value and not words such as "the newest"."""
    if not (match := _DEFAULT.search(parameter.description)):
        return None
    quoted, text = match[1], match[2] or match[1]
    if parameter.type == "boolean":
        return {"true": True, "false": False}.get(text.lower())
    if parameter.type in ("integer", "number"):
        return _number(text) if re.fullmatch(_NUMBER, text) else None
    members = (value for value in listed(parameter.schema, "enum") if str(value).lower() == text.lower())
    return next(members, quoted) if parameter.type == "string" else None


def choices(parameter: Parameter) -> list[str]:
    """The values offered after words such as "one of"."""
    if not (match := _CHOICES.search(parameter.description)):
        return []
    sentence = re.split(r"\. |[;)]", re.sub(r"\([^()]*\)", "", match[1]))[0].rstrip(". ")
    parts = [part.strip() for part in re.split(r",|\bor\b|\band\b|\|", sentence) if part.strip()]
    offered = re.findall(_QUOTED, sentence) or (parts if all(len(part.split()) == 1 for part in parts) else [])
    return list(dict.fromkeys(offered)) if len(offered) > 1 and "etc" not in parts else []
