"""One sample and its label, in a form made from the schema."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, parse_json, to_json
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter, Tool, candidates
from toolkit.suite import Expected, Sample
from toolkit.suite.cells import typed
from toolkit.suite.matchers import matcher_name
from toolkit.widgets.chat import conversation
from toolkit.widgets.labels import with_sample
from toolkit.widgets.markup import Html, action, el, hint
from toolkit.widgets.part import Part, reveal
from toolkit.widgets.state import State
from toolkit.widgets.values import as_typed

KINDS = {"call": "Call a tool", "ask": "Ask for a missing value", "none": "Make no call", "draft": "Not decided yet"}


class LabelForm(Part):
    """`closed` is called when the form is saved or cancelled."""

    def __init__(self, state: State, closed: Callable[[Sample | None], object]) -> None:
        super().__init__(state)
        self.sample: Sample | None = None
        self._closed = closed
        self._shape = 0  # a new number makes the browser replace the fields, and not keep what was typed in them
        self.form = self.view(
            kind=lambda _: self._read(lambda: None),
            tool=self._choose_tool,
            add=self._add_call,
            drop=self._drop_call,
            save=self._save,
            cancel=lambda _: self._close(None),
        )
        self.children = (self.form, self.notice)
        reveal(self, False)

    def begin(self, sample: Sample, source: str) -> None:
        """`source` is recorded with the label, if that changes."""
        calls = sample.proposed if sample.is_draft else sample.expect
        self.sample, self._source = sample, source
        self._kind = "ask" if sample.ask else "none" if calls == () else "call"
        tools = self._tools = self.state.suite.key.tools  # the fields stay those of this moment
        usual = next((tool for tool, _ in self._asked), self.state.selected[0]).name
        known = [call if call.tool in tools else Expected(usual, call.arguments) for call in calls or ()]
        self._calls, self._shape = known or [Expected(usual, {})], self._shape + 1
        self.say("")
        self._show()
        reveal(self, True)
        self.form.focus()

    def _show(self) -> None:
        sample = self.sample or Sample()
        text = _editable(sample)
        is_short = not sample.messages or text == sample.last_words
        box = el("textarea.input", text, name="messages", rows=2 if is_short else 10, data_first=not sample.messages)
        calls = {"call": self._calls, "ask": self._calls[:1]}.get(self._kind, [])
        self.form.show(
            el(
                "div.card.form",
                _labelled("What the user says", box)
                if is_short
                else [
                    conversation(sample.messages),
                    el("details.aside", el("summary", "Edit the messages as JSON"), box),
                ],
                el(
                    "div.fields",
                    _labelled("The model should", _select("kind", KINDS, self._kind, data_do="kind")),
                    _labelled("Tags", el("input.input", name="tags", value=", ".join(sample.tags))),
                ),
                map(self._call, count(), calls),
                self._kind == "call"
                and hint(
                    'Leave a field empty where no value should be given. A matcher such as {"$any_of": ["a", "b"]} '
                    "can stand for a value."
                ),
                el(
                    "div.actions",
                    action("Save sample", "save", look="primary", key="enter"),
                    action("Cancel", "cancel"),
                    self._kind == "call" and action("+ Another call", "add", look="quiet"),
                ),
                data_for=self._shape,
            )
        )

    def _call(self, number: int, call: Expected) -> Html:
        tools, asked = self._tools, [parameter.path for _, parameter in self._asked]
        root = tools[call.tool].root
        picker = _select(f"tool {number}", {name: name for name in tools}, call.tool, data_do="tool", data_value=number)
        if self._kind == "ask":
            inputs = [
                el(
                    "label.tick",
                    el("input", type="checkbox", name=f"ask {leaf.path}", checked=leaf.path in asked),
                    _name(leaf),
                )
                for leaf in root.leaves
            ]
        else:
            is_first = number == 0 and bool(self.sample and self.sample.messages)
            inputs = [
                _input(f"{number} {parameter.path}", parameter, text, is_first and not place)
                for place, (parameter, text) in enumerate(_fields(root, call.arguments))
            ]
        remove = self._kind == "call" and len(self._calls) > 1 and action("Remove", "drop", number, look="quiet")
        return el("div.call", el("div.actions", picker, remove), el("div.fields", inputs))

    @property
    def _asked(self) -> list[tuple[Tool, Parameter]]:
        paths = self.sample.ask if self.sample else ()
        return [found for path in paths for found in candidates(self.state.suite.tools, path)]

    def _read(self, change: Callable[[], object] | None = None) -> None:
        """Take in what was typed, then change the form's shape."""
        fields, tools, sample = self.form.fields, self._tools, self.sample or Sample()
        self._calls = [
            Expected(tool, _arguments(tools[tool].root, arguments, number, fields))
            if self._kind == "call"
            else Expected(tool, arguments)
            for number, (tool, arguments) in enumerate(self._calls)
        ]
        if (text := fields["messages"]) != _editable(sample):
            is_json = _editable(sample) != sample.last_words
            messages = Sample.of({"messages": parse_json(text) if is_json else text}).messages if text.strip() else []
            sample = replace(sample, messages=messages)
        self.sample = replace(
            sample,
            tags=tuple(dict.fromkeys(filter(None, map(str.strip, fields["tags"].split(","))))),
            ask=tuple(name.removeprefix("ask ") for name in fields if name.startswith("ask ")),
        )
        self._kind = fields["kind"]
        if change:
            change()
            self._shape += 1
        self._show()

    def _choose_tool(self, number: str) -> None:
        chosen = Expected(self.form.fields[f"tool {number}"], {})
        self._read(lambda: self._calls.__setitem__(int(number), chosen))

    def _add_call(self, _: str) -> None:
        self._read(lambda: self._calls.append(Expected(self._calls[-1].tool, {})))

    def _drop_call(self, number: str) -> None:
        self._read(lambda: self._calls.pop(int(number)))

    def _save(self, _: str) -> None:
        if not (before := self.sample):
            return
        self._read()
        sample, suite = self.sample or before, self.state.suite
        if not sample.messages and not sample.vars:
            raise ParamlabError("Write what the user says.")
        if self._kind == "ask" and not sample.ask:
            raise ParamlabError("Tick what the model should ask for.")
        sample = replace(sample, expect={"call": tuple(self._calls), "none": ()}.get(self._kind))
        stored = next((each for each in suite.samples if each.id == sample.id), Sample())
        if not sample.is_draft and (sample.expect, sample.ask) != (stored.expect, stored.ask):
            sample = replace(sample, proposed=None, source=self._source)
        self.state.change(with_sample(suite, sample))
        self._close(sample)

    def _close(self, saved: Sample | None) -> None:
        self.sample = None
        self.form.show()
        reveal(self, False)
        self._closed(saved)


def _editable(sample: Sample) -> str:
    messages = sample.written().get("messages", "")
    return messages if isinstance(messages, str) else to_json(messages, 2)


def _is_group(parameter: Parameter, value: Any) -> bool:
    """Whether a parameter is shown as its children's fields, and not as one field of JSON."""
    return bool(parameter.children) and not parameter.item and isinstance(value, dict) and not matcher_name(value)


def _fields(parent: Parameter, given: Json) -> Iterator[tuple[Parameter, str]]:
    for name, parameter in parent.children.items():
        if _is_group(parameter, given.get(name, {})):
            yield from _fields(parameter, given.get(name, {}))
        else:
            yield parameter, as_typed(given[name]) if name in given else ""


def _arguments(parent: Parameter, given: Json, number: int, fields: dict[str, str]) -> Json:
    """A field that was not touched keeps its exact value, unless that is text where the schema wants another type."""
    arguments = {}
    for name, parameter in parent.children.items():
        if _is_group(parameter, given.get(name, {})):
            if (inner := _arguments(parameter, given.get(name, {}), number, fields)) or given.get(name) == {}:
                arguments[name] = inner
            continue
        text = fields[f"{number} {parameter.path}"]
        is_untouched = name in given and text == as_typed(given[name]).replace("\r", "").replace("\n", "")
        if is_untouched and (not isinstance(given[name], str) or parameter.type in ("string", "")):
            arguments[name] = given[name]
        elif text.strip():
            with located(parameter.path):
                arguments[name] = typed(text, parameter)
    return arguments


def _name(parameter: Parameter) -> str:
    return ".".join(parameter.keys)


def _labelled(label: Any, control: Any, title: str | None = None) -> Html:
    return el("label.labelled", el("span", label), control, title=title)


def _select(name: str, options: dict[str, str], chosen: str, **attributes: Any) -> Html:
    choices = (el("option", label, value=value, selected=value == chosen) for value, label in options.items())
    return el("select.input", choices, name=name, **attributes)


def _input(name: str, parameter: Parameter, text: str, is_first: bool) -> Html:
    schema, list_id = parameter.schema, f"wb-{id(parameter)}"
    choices = listed(schema, "enum") or ([True, False] if parameter.type == "boolean" else [])
    usual = f"default: {as_typed(schema['default'])}" if "default" in schema else schema.get("format") or parameter.type
    control = [
        el(
            "input.input",
            name=name,
            value=text,
            placeholder=usual,
            list=list_id,
            autocomplete="off",
            data_first=is_first,
        ),
        el("datalist", (el("option", value=as_typed(choice)) for choice in choices), id=list_id),
    ]
    return _labelled(
        [_name(parameter), parameter.required and el("span.required", "*")], control, parameter.description
    )
