"""One sample and its label, in a form made from the schema. What is typed stays text until the sample is saved."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, parse_json, to_json
from toolkit.messages import Call
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter, candidates
from toolkit.suite import Sample
from toolkit.suite.cells import as_typed, typed
from toolkit.suite.matchers import matcher_name
from toolkit.widgets.chat import conversation
from toolkit.widgets.labels import relabelled, with_sample
from toolkit.widgets.markup import Choice, Field, Html, Text, Tick, attribute, button, el, hint, joined
from toolkit.widgets.page import Page

KINDS = {"call": "Call a tool", "ask": "Ask for a missing value", "none": "Make no call", "draft": "Not decided yet"}
LONG_VALUE = 28  # the characters from which a field takes a whole line
ABSENT: Any = object()  # a value that is not given, since None is JSON's null

_ABOUT = [attribute("kind", "The model should", Choice(KINDS)), attribute("tags", "Tags", Text())]
_WORDS = attribute("messages", "What the user says", Text(rows=2))
_MESSAGES = attribute("messages", "Messages", Text(rows=10), look="unlabelled")
_ADVICE = 'Leave a field empty where no value should be given. A matcher such as {"$any_of": ["a", "b"]} is a value.'


class Argument:
    """A value in the form: one field or, for an object or a list of objects, its `parts`. A call is the root's."""

    def __init__(self, parameter: Parameter, given: Any = ABSENT, place: str = "") -> None:
        self.parameter, self.given, self.place = parameter, given, place
        self.text = self._first_text = "" if given is ABSENT else as_typed(given)
        self.parts: list[Argument] = []
        elements = [] if given is ABSENT else given
        if not place or _is_object(parameter, given):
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

    def value(self) -> Any:
        if self.parts or not self.place:
            found = [(part.parameter.name, value) for part in self.parts if (value := part.value()) is not ABSENT]
            whole = [value for _, value in found] if self.parameter.item else dict(found)
            # An empty one counts only if it came so.
            return whole if whole or whole == self.given or not self.place else ABSENT
        is_mistyped = isinstance(self.given, str) and self.parameter.type not in ("string", "")
        if self.text == self._first_text and not is_mistyped:
            return self.given
        with located(self.parameter.path):
            return typed(self.text, self.parameter) if self.text.strip() else ABSENT

    def html(self) -> Html:
        parameter = self.parameter
        if self.parts and parameter.item:
            more = button(f"+ More {parameter.name}", self.add_row, look="quiet")
            return joined((el("div.fields.whole", part.html()) for part in self.parts), el("div.whole", more))
        if self.parts or not self.place:
            return joined(part.html() for part in self.parts)
        choices = [True, False] if parameter.type == "boolean" else listed(parameter.schema, "enum")
        control = Text(_placeholder(parameter), suggestions=[as_typed(choice) for choice in choices])
        looks = {"needed": parameter.required, "whole": len(self._first_text) > LONG_VALUE}
        look = ".".join(name for name, fits in looks.items() if fits)
        return attribute("text", self.place, control, look=look, tip=parameter.description).html(self)


def _is_object(parameter: Parameter, value: Any) -> bool:
    """Whether it is shown as its children's fields. Under a matcher it is one field of JSON."""
    is_plain = value is ABSENT or (isinstance(value, dict) and not matcher_name(value))
    return bool(parameter.children) and not parameter.item and is_plain


def _placeholder(parameter: Parameter) -> str:
    if "default" in parameter.schema:
        return f"default: {as_typed(parameter.schema['default'])}"
    return "a list, with commas" if parameter.item else str(parameter.schema.get("format") or parameter.type)


class LabelForm(Page):
    """Its owner draws it while it `is_open`. `on_saved` is given the id of each sample that it saves."""

    def __init__(self, owner: Page, on_saved: Callable[[str], object] = lambda _: None) -> None:
        super().__init__(owner.state)
        self._owner, self._on_saved, self.is_open = owner, on_saved, False

    def begin(self, sample: Sample, source: str) -> None:
        """`source` is recorded with the label, if that changes."""
        state = self.state
        self.is_open, self.sample, self.source = True, sample, source
        self.tools = state.suite.tools_by_name  # the fields stay those of this moment
        self.messages, self.tags = _editable(sample), ", ".join(sample.tags)
        self.is_json = self.messages != sample.last_words
        asked = [found for path in sample.ask for found in candidates(state.suite.tools, path)]
        self.asked = {parameter.path: True for _, parameter in asked}
        usual = next((tool for tool, _ in asked), state.selected[0])
        calls = sample.proposed if sample.is_draft else sample.expect
        self.calls = [Argument(self.tools.get(call.tool, usual).root, call.arguments) for call in calls or ()]
        self.calls = self.calls or [Argument(usual.root)]
        self.kind = "none" if calls == () else "call"
        if sample.ask:
            self.kind = "ask"

    def draw(self) -> Any:
        if self.is_json:
            box = el("details.aside", el("summary", "Edit the messages as JSON"), _MESSAGES.html(self))
            parts = [conversation(self.sample.messages), box]
        else:
            parts = [_WORDS.html(self)]
        parts.append(el("div.fields", (field.html(self) for field in _ABOUT)))
        buttons = [
            button("Save sample", self._save, look="primary", key="enter"),
            button("Cancel", self._close, key="escape"),
        ]
        if self.kind == "call":
            parts += [*(self._call(call, call.html()) for call in self.calls), hint(_ADVICE)]
            buttons.append(button("+ Another call", self._add_call, look="quiet"))
        elif self.kind == "ask":
            parts.append(self._call(self.calls[0], joined(map(self._ask, self.calls[0].parameter.leaves))))
        first = ".wb-call input" if self.sample.messages else "textarea"
        return el("div.card.stack", parts, el("div.actions", buttons), data_focus=first)

    def _call(self, call: Argument, fields: Html) -> Html:
        tool = Field("Tool", Choice(list(self.tools)), _tool_name, self._choose_tool, look="unlabelled.picker")
        remove = len(self.calls) > 1 and button("Remove", self._remove_call, call, look="quiet")
        return el("div.call", el("div.actions", tool.html(call), remove), el("div.fields", fields))

    def _ask(self, leaf: Parameter) -> Html:
        def tick(form: LabelForm, is_asked: bool) -> None:
            form.asked[leaf.path] = is_asked

        return Field(".".join(leaf.keys), Tick(), lambda form: form.asked.get(leaf.path), tick).html(self)

    def _choose_tool(self, call: Argument, name: str) -> None:
        blank = Argument(self.tools[name].root)
        call.parameter, call.parts, self.asked = blank.parameter, blank.parts, {}

    def _add_call(self) -> None:
        self.calls.append(Argument(self.calls[-1].parameter))

    def _remove_call(self, call: Argument) -> None:
        self.calls.remove(call)

    def _finished(self) -> Sample:
        tags = dict.fromkeys(tag.strip() for tag in self.tags.split(",") if tag.strip())
        sample = replace(self.sample, messages=self._messages(), tags=tuple(tags), expect=None, ask=())
        if not sample.messages and not sample.vars:
            raise ParamlabError("Write what the user says.")
        if self.kind == "call":
            return replace(sample, expect=tuple(Call(_tool_name(call), call.value()) for call in self.calls))
        if self.kind == "ask":
            if not any(self.asked.values()):
                raise ParamlabError("Tick what the model should ask for.")
            return replace(sample, ask=tuple(path for path, is_asked in self.asked.items() if is_asked))
        return replace(sample, expect=()) if self.kind == "none" else sample

    def _messages(self) -> list[Json]:
        if self.messages == _editable(self.sample):
            return self.sample.messages
        if not self.messages.strip():
            return []
        return Sample.of({"messages": parse_json(self.messages) if self.is_json else self.messages}).messages

    def _save(self) -> None:
        sample, suite = self._finished(), self.state.suite
        stored = next((each for each in suite.samples if each.id == sample.id), Sample())
        if not sample.is_draft and (sample.expect, sample.ask) != (stored.expect, stored.ask):
            sample = relabelled(sample, self.source)
        self.state.change(with_sample(suite, sample))
        self._owner.say("The sample is in the suite.")
        self._close()
        self._on_saved(sample.id or self.state.suite.samples[-1].id)

    def _close(self) -> None:
        self.is_open = False


def _tool_name(call: Argument) -> str:
    return call.parameter.name


def _editable(sample: Sample) -> str:
    messages = sample.written().get("messages", "")
    return messages if isinstance(messages, str) else to_json(messages, 2)
