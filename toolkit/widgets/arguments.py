"""An expected call, as fields made from the schema. What is typed stays text until the sample is saved."""

from collections.abc import Mapping
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, to_json
from toolkit.messages import Call
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite.cells import as_typed, typed
from toolkit.suite.matchers import matcher_name
from toolkit.widgets.markup import Html, Text, attribute, button, el, joined
from toolkit.words import clipped

LONG_VALUE = 28  # the characters from which a field takes a whole line
ABSENT: Any = object()  # a value that is not given, since None is JSON's null


class Expected:
    """It keeps what was typed for each tool, so choosing another and going back loses nothing."""

    def __init__(self, tools: Mapping[str, Tool], tool: str, given: Any = ABSENT) -> None:
        self.tools, self.tool = tools, tool
        self._by_tool = {tool: Argument(tools[tool].root, given)}

    @property
    def arguments(self) -> "Argument":
        if self.tool not in self._by_tool:
            self._by_tool[self.tool] = Argument(self.tools[self.tool].root)
        return self._by_tool[self.tool]

    def call(self) -> Call:
        if not isinstance(arguments := self.arguments.value(), dict):
            raise ParamlabError(f"The arguments of {self.tool} are an object of names and values, or a matcher.")
        return Call(self.tool, arguments)


class Argument:
    """A value in the form: one field or, for an object or a list of objects, its `parts`. A call is the root's."""

    def __init__(self, parameter: Parameter, given: Any = ABSENT, place: str = "") -> None:
        self.parameter, self.given, self.place = parameter, given, place
        self.text = self._first_text = "" if given is ABSENT else as_typed(given)
        self.parts: list[Argument] = []
        self._is_object = _is_object(parameter, given)
        self._unlisted: Json = {}  # what an open object holds beside its named children
        elements = [] if given is ABSENT else given
        if self._is_object:
            if parameter.is_open and given is not ABSENT:
                self._unlisted = {name: value for name, value in given.items() if name not in parameter.children}
            for name, child in parameter.children.items():
                value = ABSENT if given is ABSENT else given.get(name, ABSENT)
                self.parts.append(Argument(child, value, f"{place}.{name}" if place else name))
        elif parameter.item and isinstance(elements, list):
            elements = [*elements, ABSENT]  # a blank row, to type in
            if all(_is_object(parameter.item, element) for element in elements):
                for element in elements:
                    self.add_row(element)

    def add_row(self, element: Any = ABSENT) -> None:
        self.parts.append(Argument(self.parameter.element, element, f"{self.place}[{len(self.parts) + 1}]"))

    def texts(self) -> list[tuple[str, str]]:
        """All that is typed, as it stands."""
        own = [(self.place, self.text)] if self.text else []
        return own + [each for part in self.parts for each in part.texts()]

    def value(self) -> Any:
        if self.parts or self._is_object:
            found = [(part.parameter.name, value) for part in self.parts if (value := part.value()) is not ABSENT]
            whole = [value for _, value in found] if self.parameter.item else dict(found) | self._unlisted
            # An empty one counts only if it came so.
            return whole if whole or whole == self.given or not self.place else ABSENT
        is_mistyped = isinstance(self.given, str) and self.parameter.type not in ("string", "")
        if self.text == self._first_text and not is_mistyped:
            return self.given
        if not self.text.strip():
            return ABSENT if self.place else {}
        with located(self.parameter.path):
            value = typed(self.text, self.parameter)
        # Text of several lines is scored with its spacing, so its ends are not trimmed.
        return self.text if value == self.text.strip() and "\n" in self.text else value

    def html(self) -> Html:
        parameter = self.parameter
        if self.parts and parameter.item:
            more = button(f"+ More {parameter.name}", self.add_row, look="quiet")
            return joined((el("div.fields.whole", part.html()) for part in self.parts), el("div.whole", more))
        if self._is_object:
            kept = bool(self._unlisted) and el(
                "p.hint.whole", f"Also expected: {clipped(to_json(self._unlisted), 400)}"
            )
            return joined((part.html() for part in self.parts), kept)
        choices = [True, False] if parameter.type == "boolean" else listed(parameter.schema, "enum")
        may_have_lines = parameter.is_free_text or "\n" in self._first_text  # a field of one line would drop them
        control = Text(
            _placeholder(parameter),
            rows=2 if may_have_lines else 1,
            suggestions=[as_typed(choice) for choice in choices],
        )
        looks = {"needed": parameter.required, "whole": len(self._first_text) > LONG_VALUE}
        look = ".".join(name for name, fits in looks.items() if fits)
        return attribute(
            "text", self.place or "Expected arguments", control, look=look, tip=parameter.description
        ).html(self)


def _is_object(parameter: Parameter, value: Any) -> bool:
    """Whether it is shown as its children's fields. Under a matcher it is one field of JSON."""
    is_plain = value is ABSENT or (isinstance(value, dict) and not matcher_name(value))
    return bool(parameter.children or not parameter.keys) and not parameter.item and is_plain


def _placeholder(parameter: Parameter) -> str:
    if "default" in parameter.schema:
        return f"default: {as_typed(parameter.schema['default'])}"
    return "a list, with commas" if parameter.item else str(parameter.schema.get("format") or parameter.type)
