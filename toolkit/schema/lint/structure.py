"""The shape of a rule, and the rules about a schema's keywords."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Literal, NamedTuple

from toolkit.errors import ParamlabError, suggest
from toolkit.files import Json, is_number, to_json
from toolkit.schema.keywords import CONSTRAINTS, JSON_TYPES, TYPE_ALIASES, listed, types
from toolkit.schema.tool import Parameter, Tool, needed_when
from toolkit.schema.validation import KEYWORDS, Validator

MANY_REQUIRED = 7
_BOUNDS = [
    *((low, high) for low in ("minimum", "exclusiveMinimum") for high in ("maximum", "exclusiveMaximum")),
    *((f"min{what}", f"max{what}") for what in ("Length", "Items", "Properties")),
]
COUNTS = [f"{end}{what}" for what in ("Length", "Items", "Properties") for end in ("min", "max")]
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_ABBREVIATIONS = {"min": "minimum", "max": "maximum", "desc": "description"}


class Note(NamedTuple):
    """A finding, less what the table of rules adds."""

    message: str
    fix: Json | None = None
    path: str = ""  # empty for the tool or parameter that the rule was given


Severity = Literal["error", "warning", "info"]
Notes = Iterator[Note]
Rule = Callable[[Tool], Notes]
Rules = dict[str, tuple[Severity, Rule]]


def each(rule: Callable[[Parameter], Notes], *, root: bool = False) -> Rule:
    """Turn a rule about one parameter into a rule about a tool."""

    def on_tool(tool: Tool) -> Notes:
        for path, parameter in tool.paths.items():
            if parameter.keys or root:
                yield from (note._replace(path=path) for note in rule(parameter))

    return on_tool


def root_type(tool: Tool) -> Notes:
    if tool.root.type not in ("object", ""):
        yield Note("Arguments are always an object. Write `type: object`, and put this schema under `properties`.")


def nonstandard_type(parameter: Parameter) -> Notes:
    for place in parameter.with_item:
        given = place.schema.get("type", [])
        names = [str(name) for name in given] if isinstance(given, list) else [given]
        standard = [TYPE_ALIASES.get(name, name) for name in names]
        odd = [name for name in names if name not in JSON_TYPES]
        if not set(standard) <= set(JSON_TYPES):
            yield Note(f"{odd[0]!r} is not a JSON Schema type. Write one of: {', '.join(JSON_TYPES)}.")
        elif odd:
            right = standard if isinstance(given, list) else standard[0]
            fix = {"type": right} if place is parameter else {"items": place.raw | {"type": right}}
            yield Note(f"{odd[0]!r} is not a JSON Schema type. Write {to_json(right)}.", fix)


def missing_type(parameter: Parameter) -> Notes:
    if parameter.schema.keys() & {"type", "enum", "const", "anyOf", "oneOf"}:
        return
    if parameter.item or parameter.children:
        evident = "array" if parameter.item else "object"
        yield Note(f"It has no type, which some platforms demand. Add `type: {evident}`.", {"type": evident})
    elif parameter.keys:
        yield Note("It has no type, so any value passes. Add one, such as `type: string`.")


def misspelt_keyword(parameter: Parameter) -> Notes:
    for keyword, value in parameter.schema.items():
        if keyword not in KEYWORDS and not keyword.startswith(("x-", "$")):
            close = get_close_matches(_ABBREVIATIONS.get(keyword, keyword), KEYWORDS, n=1, cutoff=0.84)
            if close and close[0] not in parameter.schema:
                yield Note(f"`{keyword}` is no keyword, so it does nothing. Write `{close[0]}: {to_json(value)[:60]}`.")


def misplaced_keyword(parameter: Parameter) -> Notes:
    own = "number" if parameter.type == "integer" else parameter.type
    for kind, keywords in CONSTRAINTS.items():
        idle = sorted(keywords & parameter.schema.keys())
        if idle and own in _PYTHON_TYPES and own != kind:
            advice = "Move it under `items`" if own == "array" else "Change the type, or remove it"
            yield Note(f"`{idle[0]}` is for the type {kind}, and does nothing on {parameter.type}. {advice}.")


def array_without_items(parameter: Parameter) -> Notes:
    if "array" in types(parameter.schema) and not parameter.schema.keys() & {"items", "prefixItems"}:
        yield Note("Nothing says what the array holds. Add `items`, such as `{type: string}`.")


def unknown_required(parameter: Parameter) -> Notes:
    if parameter.keys and not parameter.children:  # a free-form object may require any key
        return
    required = listed(parameter.element.schema, "required")
    for name in required:
        if str(name) not in parameter.children:
            message = f"`required` lists {name!r}, which is not a property. {suggest(name, parameter.children)}"
            known = [each for each in required if str(each) in parameter.children]
            yield Note(message, None if parameter.item else {"required": known})


def impossible_bounds(parameter: Parameter) -> Notes:
    for place in parameter.with_item:
        for low, high in _BOUNDS:
            least, most = place.schema.get(low, ""), place.schema.get(high, "")
            is_exclusive = low == "exclusiveMinimum" or high == "exclusiveMaximum"
            if is_number(least) and is_number(most) and (least >= most if is_exclusive else least > most):
                yield Note(f"No value fits both `{low}: {least}` and `{high}: {most}`. Swap them, or correct one.")


def bad_count(parameter: Parameter) -> Notes:
    for place in parameter.with_item:
        for keyword in COUNTS:
            if is_number(value := place.schema.get(keyword, "")) and not is_count(value):
                yield Note(f"`{keyword}: {value}` is no count. Write a whole number, 0 or more.")


def is_count(number: float) -> bool:
    return number >= 0 and number % 1 == 0


def bad_enum(parameter: Parameter) -> Notes:
    if parameter.schema.get("enum") == []:
        yield Note("The `enum` is empty, so no value passes. List the values, or remove it.", {"enum": None})
    kinds = _PYTHON_TYPES.get(parameter.type, ())
    odd = [value for value in listed(parameter.schema, "enum") if value is not None and type(value) not in kinds]
    if kinds and odd:
        advice = "Move the `enum` under `items`" if parameter.type == "array" else "Change the type or the value"
        yield Note(f"The enum value {to_json(odd[0])} is not of type {parameter.type}. {advice}.")


def invalid_default(tool: Tool) -> Notes:
    validator = Validator(tool)
    for parameter in tool.paths.values():
        if parameter.schema.get("default") is None:
            continue
        try:
            problems = [each.message for each in validator.violations(parameter.schema["default"], parameter)]
        except ParamlabError as error:
            problems = [str(error)]
        if problems:
            message = f"The default breaks its own schema: {problems[0]}. Correct it, or remove it."
            yield Note(message, {"default": None}, parameter.path)


def impossible_condition(tool: Tool) -> Notes:
    validator = Validator(tool)
    for parameter in tool.paths.values():
        siblings = tool.parent(parameter).children
        tests = (test for each in needed_when(tool, parameter) for test in each.items()) if parameter.keys else ()
        for name, value in ((name, value) for name, values in tests if name in siblings for value in values):
            with suppress(ParamlabError):  # a pattern that is too slow to try
                if broken := validator.violations(value, siblings[name]):
                    said = f"It is required when {name} is {to_json(value)}, which {name} cannot be"
                    yield Note(f"{said}: {broken[0].message}. Correct the condition.", path=parameter.path)


def required_default(parameter: Parameter) -> Notes:
    if parameter.required and parameter.schema.get("default") is not None:
        yield Note("It is required, so its default never applies. Make it optional.", {"required": False})


def many_required(tool: Tool) -> Notes:
    if (count := sum(child.required for child in tool.root.children.values())) > MANY_REQUIRED:
        yield Note(f"{count} parameters are required, and a model guesses those it lacks. Give some a default.")


RULES: Rules = {
    "root-type": ("error", root_type),
    "nonstandard-type": ("error", each(nonstandard_type, root=True)),
    "unknown-required": ("error", each(unknown_required, root=True)),
    "impossible-bounds": ("error", each(impossible_bounds)),
    "bad-count": ("error", each(bad_count, root=True)),
    "bad-enum": ("error", each(bad_enum)),
    "invalid-default": ("error", invalid_default),
    "array-without-items": ("warning", each(array_without_items)),
    "missing-type": ("warning", each(missing_type, root=True)),
    "misspelt-keyword": ("warning", each(misspelt_keyword, root=True)),
    "misplaced-keyword": ("warning", each(misplaced_keyword)),
    "impossible-condition": ("warning", impossible_condition),
    "required-default": ("warning", each(required_default)),
    "many-required": ("warning", many_required),
}
