"""The form that edits whichever tool or parameter is selected. Its fields are the tables below."""

import re
from collections.abc import Iterable
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_json, to_json
from toolkit.schema.keywords import JSON_TYPES, listed
from toolkit.schema.lint.structure import is_count
from toolkit.schema.tool import Condition, Parameter, Tool, find, in_words, needed_when
from toolkit.suite.cells import as_typed, typed, typed_list, typed_number
from toolkit.widgets.markup import Choice, Field, Html, Text, Tick, chip, el, hint, joined, row
from toolkit.widgets.state import State
from toolkit.widgets.turns import typed_result

MOST_CHIPS = 40
STRING, NUMBERS, ARRAY, OBJECT = ("string",), ("integer", "number"), ("array",), ("object",)


class Selection:
    """One tool or parameter, as it is in the suite at this moment. It is the subject of every field here."""

    def __init__(self, state: State, path: str) -> None:
        self.state, self.path = state, path
        self._chosen_sibling = ""  # it is no edit until it has values

    @property
    def tool(self) -> Tool:
        return find(self.state.suite.tools, self.path)[0]

    @property
    def parameter(self) -> Parameter:
        return find(self.state.suite.tools, self.path)[1]

    def is_parameter(self) -> bool:
        return bool(self.parameter.keys)

    def edit(self, edit: Json, gesture: object = None) -> None:
        self.state.change(self.state.suite.edit({self.path: edit}), gesture=gesture)

    def edit_element(self, edit: Json) -> None:
        """Edit a list's elements, or else the parameter itself."""
        if item := self.parameter.item:
            edit = {"items": {key: value for key, value in (item.raw | edit).items() if value is not None}}
        self.edit(edit)

    def rename(self, name: str) -> None:
        if not (name := name.strip()):
            raise ParamlabError("It needs a name.")
        is_selected = self.state.selected[1] is self.parameter
        new_path = self.path.removesuffix(self.parameter.name) + name
        self.edit({"rename": name})
        self.path = new_path
        if is_selected:
            self.state.select(new_path)

    def retype_items(self, kind: str) -> None:
        if item := self.parameter.item:
            self.edit_element(_retyped(item, kind))
        else:
            self.edit({"items": {"type": kind}})

    # "Required only when"

    def conditions(self) -> list[Condition]:
        return needed_when(self.tool, self.parameter) if self.is_parameter() else []

    def fits_the_form(self) -> bool:
        """The form has room for one condition, on one sibling."""
        return sum(map(len, self.conditions())) <= 1

    def condition(self) -> tuple[str, list[Any]]:
        """The sibling, and its values."""
        found = (pair for condition in self.conditions() for pair in condition.items())
        return next(found, (self._chosen_sibling, []))

    def siblings(self) -> dict[str, str]:
        names = [*self.tool.parent(self.parameter).children, self.condition()[0]]
        return {name: name for name in names if name not in ("", self.parameter.name)}

    def takes_condition(self) -> bool:
        if not (self.is_parameter() and self.siblings()):
            return False
        return bool(self.condition()[0]) or not self.parameter.required

    def set_condition(self, sibling: str, text: str) -> None:
        values = _values(text, self.tool.parent(self.parameter).children[sibling]) if sibling else []
        if values or self.conditions():
            self.edit({"needed_when": {sibling: values} if values else None})
        self._chosen_sibling = "" if values else sibling

    # A tool's canned result

    def result(self) -> str:
        results = self.state.suite.settings.get("results", {})
        return to_json(results[self.path], 2) if self.path in results else ""

    def set_result(self, text: str) -> None:
        suite = self.state.suite
        results = suite.settings.get("results", {}) | {self.tool.name: typed_result(self.path, text.strip())}
        if not text.strip():
            del results[self.path]
        self.state.change(suite.with_settings(results=results or None))


def _values(text: str, parameter: Parameter) -> list[Any]:
    """A list with commas. A value in quotes is text, and may hold commas itself."""
    if text.lstrip().startswith("[") or not re.search(r'(^|[,;])\s*"', text):
        return typed_list(text, parameter)
    items = [each.strip() for each in re.findall(r'\s*"(?:\\.|[^"\\])*"[^,;]*|[^,;]+', text) if each.strip()]
    try:
        return [parse_json(each) if each.startswith('"') else typed(each, parameter) for each in items]
    except ParamlabError:
        raise ParamlabError('Put each quoted value between commas, as in: Boston, "New York, NY".') from None


def _shown(value: Any) -> str:
    """The text that would be typed for it."""
    text = as_typed(value)
    return to_json(value) if isinstance(value, list) and '"' in text else text


def _default(text: str, parameter: Parameter) -> Any:
    return _values(text, parameter.item) if parameter.item and '"' in text else typed(text, parameter)


def _count(text: str) -> int:
    if not is_count(number := typed_number(text)):
        raise ParamlabError(f"{text.strip()} is no count. Write a whole number, 0 or more.")
    return int(number)


def _keyword_field(keyword: str, label: str, types: tuple[str, ...], kind: type | bool) -> Field[Selection]:
    """On a list of one of these `types`, a keyword whose value is typed is about each element."""
    if isinstance(kind, bool):
        return Field(
            label,
            Tick(),
            read=lambda at: at.parameter.schema.get(keyword) is kind,
            edit=lambda at, on: at.edit({keyword: kind if on else None}),
            applies=lambda at: at.parameter.type in types,
        )

    def holder(at: Selection) -> Parameter:
        return at.parameter.element if at.parameter.element.type in types else at.parameter

    def edit(at: Selection, text: str) -> None:
        change = at.edit if holder(at) is at.parameter else at.edit_element
        parse = _count if kind is int else typed_number if kind is float else str
        change({keyword: parse(text) if text.strip() else None})

    return Field(
        label,
        Text(suggestions=_FORMATS if keyword == "format" else ()),
        read=lambda at: _text(holder(at), keyword),
        edit=edit,
        applies=lambda at: at.is_parameter() and (holder(at).type in types or keyword in holder(at).schema),
    )


def _text(parameter: Parameter, keyword: str) -> str:
    return _shown(parameter.schema.get(keyword, ""))


_TYPE = Choice({"": "any"} | {name: name for name in JSON_TYPES})
_FORMATS = ["date", "date-time", "time", "duration", "email", "uri", "uuid", "hostname", "ipv4", "ipv6"]

HEADING: list[Field[Selection]] = [
    Field("Name", Text(), read=lambda at: at.parameter.name, edit=Selection.rename, look="widest"),
    Field(
        "Type",
        _TYPE,
        read=lambda at: at.parameter.type,
        edit=lambda at, kind: at.edit(_retyped(at.parameter, kind)),
        applies=Selection.is_parameter,
    ),
    Field(
        "Of",
        _TYPE,
        read=lambda at: at.parameter.element.type,
        edit=Selection.retype_items,
        applies=lambda at: at.parameter.type == "array",
    ),
    Field(
        "Required",
        Tick(),
        read=lambda at: at.parameter.required,
        edit=lambda at, on: at.edit({"required": on}),
        applies=Selection.is_parameter,
    ),
]
DESCRIPTION: Field[Selection] = Field(
    "Description",
    Text("What the model reads", rows=3, live=True),
    read=lambda at: at.tool.description_at(at.path),
    edit=lambda at, text: at.edit({"description": text or None}, gesture=at),
)
VALUES: list[Field[Selection]] = [
    Field(
        "Default",
        Text(),
        read=lambda at: _text(at.parameter, "default"),
        edit=lambda at, text: at.edit({"default": _default(text, at.parameter) if text else None}),
        applies=Selection.is_parameter,
    ),
    Field(
        "Allowed values",
        Text('Any, or a list such as Boston, "New York, NY"'),
        read=lambda at: _text(at.parameter.element, "enum"),
        edit=lambda at, text: at.edit_element({"enum": _values(text, at.parameter.element) or None}),
        applies=lambda at: at.is_parameter() and at.parameter.element.type not in ("object", "boolean"),
        look="widest",
    ),
]
# Each keyword, its label, the types that have a use for it, and what is typed or else the value that a tick gives it.
KEYWORDS: list[tuple[str, str, tuple[str, ...], type | bool]] = [
    ("format", "Format", STRING, str),
    ("pattern", "Pattern", STRING, str),
    ("minLength", "Min length", STRING, int),
    ("maxLength", "Max length", STRING, int),
    ("minimum", "Minimum", NUMBERS, float),
    ("maximum", "Maximum", NUMBERS, float),
    ("exclusiveMinimum", "Above", NUMBERS, float),
    ("exclusiveMaximum", "Below", NUMBERS, float),
    ("multipleOf", "Multiple of", NUMBERS, float),
    ("minItems", "Min items", ARRAY, int),
    ("maxItems", "Max items", ARRAY, int),
    ("minProperties", "Min properties", OBJECT, int),
    ("maxProperties", "Max properties", OBJECT, int),
    ("uniqueItems", "No repeats", ARRAY, True),
    ("additionalProperties", "No other properties", OBJECT, False),
]
CONDITION: list[Field[Selection]] = [
    Field(
        "Required only when",
        Choice(lambda at: {"": "(no condition)"} | at.siblings()),
        read=lambda at: at.condition()[0],
        edit=lambda at, sibling: at.set_condition(sibling, _shown(at.condition()[1] or "")),
        applies=Selection.takes_condition,
    ),
    Field(
        "is one of",
        Text("Values, with commas"),
        read=lambda at: _shown(at.condition()[1] or ""),
        edit=lambda at, text: at.set_condition(at.condition()[0], text),
        applies=lambda at: at.takes_condition() and at.condition()[0],
    ),
]
RESULT: Field[Selection] = Field(
    "Result, if a model calls it on the way to another tool",
    Text('[{"id": "u_7", "name": "Ada"}]', rows=4),
    read=Selection.result,
    edit=Selection.set_result,
    look="code",
    tip="JSON or plain text. It is sent back whatever the arguments were, and the model goes on. Nothing is executed.",
)


def _types_by_keyword() -> dict[str, tuple[str, ...]]:
    """The keywords that only some types have a use for."""
    in_the_form = {keyword: types for keyword, _, types, _ in KEYWORDS}
    return {"items": ARRAY, "properties": OBJECT, "required": OBJECT} | in_the_form


def _retyped(parameter: Parameter, kind: str) -> Json:
    """The edit that changes a type, and drops the keywords that only the old type had a use for."""
    if not kind:
        return {"type": None}
    unused = [keyword for keyword, types in _types_by_keyword().items() if kind not in types]
    if parameter.type and not (parameter.type in NUMBERS and kind in NUMBERS):
        unused += ["enum", "default"]
    edit: Json = {keyword: None for keyword in unused if keyword in parameter.schema}
    if "required" in edit:  # None would make the parameter itself optional
        edit["required"] = []
    edit["type"] = [kind, "null"] if "null" in listed(parameter.schema, "type") else kind
    if kind == "array" and not parameter.item:
        edit["items"] = {"type": "string"}
    return edit


def schema_form(at: Selection, findings: Iterable[Html]) -> Html:
    known = {"type", "description", "default", "enum", "if", "then", *_types_by_keyword()}
    others = ", ".join(keyword for keyword in at.parameter.schema if keyword not in known)
    return joined(
        row(at, HEADING),
        DESCRIPTION.html(at),
        el("div.stack.tight", findings),
        row(at, VALUES),
        el("div.row.tight.words", (chip(as_typed(each)) for each in at.parameter.choices[:MOST_CHIPS])),
        row(at, (_keyword_field(*each) for each in KEYWORDS)),
        row(at, CONDITION) if at.fits_the_form() else hint(" ".join(map(in_words, at.conditions()))),
        not at.is_parameter() and RESULT.html(at),
        others and hint("Also kept, and editable as JSON: ", el("code", others)),
    )
