"""One sample in a form: its conversation, its label, and the tools and results that go with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.schema.tool import candidates
from toolkit.suite import Sample
from toolkit.widgets.arguments import Expected
from toolkit.widgets.labels import relabelled, with_sample
from toolkit.widgets.markup import Choice, Field, Html, Text, Tick, attribute, button, el, hint, row
from toolkit.widgets.page import Page
from toolkit.widgets.turns import Conversation, awaits_reply, typed_result
from toolkit.widgets.turns_editor import TurnsEditor

KINDS = {"call": "Call a tool", "ask": "Ask for a missing value", "none": "Make no call", "draft": "Not decided yet"}

_ABOUT = [
    attribute("choice", "The model should", Choice(KINDS)),
    attribute("tags", "Tags", Text(), look="wide"),
]
_TOOL = attribute("tool", "Tool", Choice(lambda call: list(call.tools)), look="unlabelled.picker")
_OFFER = attribute("offer", "Tools sent", Text("All of them, or else names with commas between"))
_ADVICE = 'Leave a field empty where no value should be given. A matcher such as {"$any_of": ["a", "b"]} is a value.'


class LabelForm(Page):
    """Its owner draws it while it `is_open`. `on_saved` is given the id of each sample that it saves."""

    def __init__(self, owner: Page, on_saved: Callable[[str], object] = lambda _: None) -> None:
        super().__init__(owner.state)
        self._owner, self._on_saved, self.is_open = owner, on_saved, False

    def begin(self, sample: Sample, source: str) -> None:
        """`source` is recorded with the label, if that changes."""
        self.is_open, self.sample, self.source = True, sample, source
        self.tools = self.state.suite.tools_by_name  # the fields stay those of this moment
        self.tags, self.offer = ", ".join(sample.tags), ", ".join(sample.offer)
        self.results = {tool: to_json(result) for tool, result in sample.results.items()}
        self._editor = TurnsEditor(self, Conversation(sample.messages))
        if not sample.messages:
            self._editor.conversation.add("user")
        asked = [found for path in sample.ask for found in candidates(self.state.suite.tools, path)]
        self.asked = {parameter.path: True for _, parameter in asked}
        usual = next((tool for tool, _ in asked), self.state.selected[0]).name
        calls = sample.proposed if sample.is_draft else sample.expect
        self.calls = [Expected(self.tools, name if name in self.tools else usual, given) for name, given in calls or ()]
        self.calls = self.calls or [Expected(self.tools, usual)]
        self._removed_call: Expected | None = None
        self.kind = "ask" if sample.ask else "none" if calls == () else "call"
        self._was_draft = bool(sample.id) and sample.is_draft
        self.choice = "draft" if self._was_draft else self.kind

    @property
    def choice(self) -> str:
        """A draft is undecided until the user chooses a kind of label, or edits the one that is proposed."""
        return "draft" if self._undecided == self._typed_label() else self.kind

    @choice.setter
    def choice(self, choice: str) -> None:
        self._undecided = self._typed_label() if choice == "draft" else None
        self.kind = self.kind if choice == "draft" else choice

    def _typed_label(self) -> object:
        return [(call.tool, call.arguments.texts()) for call in self.calls], self._ticked()

    def _ticked(self) -> tuple[str, ...]:
        return tuple(path for path, is_asked in self.asked.items() if is_asked)

    def draw(self) -> Any:
        is_draft = self.choice == "draft"
        buttons = el(
            "div.actions",
            button("Save sample", self._save, look="primary", key="enter"),
            button("Cancel", self._close, key="escape"),
            self._was_draft and button("Save with this label", self._accept),
            hint("It stays a draft, and is not scored." if is_draft else "Shift+Enter starts a new line."),
        )
        first = ".wb-expected :is(input, textarea)" if self.kind != "none" else '[name="The model should"]'
        return el(
            "div.card.stack.form",
            buttons,
            self._editor.html(),
            row(self, _ABOUT),
            el("div.stack.tight.expected", self._label()),
            self._tools_and_results(),
            data_focus=first if self.sample.messages or self.sample.vars else "textarea",
            data_submits=True,
        )

    def _label(self) -> Any:
        if self.kind == "call":
            yield (self._call(call, call.arguments.html()) for call in self.calls)
            gone = self._removed_call
            back = gone and button(f"Put back {gone.tool}", self._put_back, gone, look="quiet")
            yield el("div.actions", button("+ Another call", self._add_call, look="quiet"), back, hint(_ADVICE))
        elif self.kind == "ask":
            own = {leaf.path: ".".join(leaf.keys) for leaf in self.calls[0].arguments.parameter.leaves}
            others = {path: path for path in self.asked if path not in own}
            yield self._call(self.calls[0], (self._ask(path, name) for path, name in (own | others).items()))
        elif self.choice == "draft":
            yield el("div.call", "No call")

    def _call(self, call: Expected, fields: Any) -> Html:
        is_one_of_several = self.kind == "call" and len(self.calls) > 1
        remove = is_one_of_several and button("Remove", self._remove_call, call, look="quiet")
        return el("div.call", el("div.actions", _TOOL.html(call), remove), el("div.fields", fields), data_name=id(call))

    def _ask(self, path: str, name: str) -> Html:
        def tick(_: object, is_asked: bool) -> None:
            self.asked[path] = is_asked

        return Field(name, Tick(), lambda _: self.asked.get(path), tick).html(self.calls[0].arguments)

    def _add_call(self) -> None:
        self.calls.append(Expected(self.tools, self.calls[-1].tool))
        self.aim(f'[data-name="{id(self.calls[-1])}"] select')

    def _remove_call(self, call: Expected) -> None:
        self.calls.remove(call)
        self._removed_call = call

    def _put_back(self, call: Expected) -> None:
        self.calls.append(call)
        self._removed_call = None

    def _tools_and_results(self) -> Html:
        others = {"": "Choose a tool"} | {name: name for name in self.tools if name not in self.results}
        add = Field("Give a lookup a result", Choice(others), lambda _: "", LabelForm._add_result)
        fields = el("div.stack.tight", _OFFER.html(self), map(self._result, self.results), add.html(self))
        summary = el("summary", "This sample's own tools and lookup results")
        return el("details.aside", summary, fields, open=bool(self.sample.offer or self.sample.results))

    def _result(self, tool: str) -> Html:
        def write(results: dict[str, str], text: str) -> None:
            results[tool] = text

        control = Text("JSON or text. If it is empty, the suite's result is used.", rows=2)
        return Field(f"Result of {tool}", control, lambda it: it[tool], write, look="code.own").html(self.results)

    def _add_result(self, tool: str) -> None:
        if tool:
            self.results.setdefault(tool, "")
            self.aim(".wb-own:not(:has(+ .wb-own)) textarea")

    def _messages(self) -> list[Json]:
        messages = self._editor.conversation.checked()
        if not messages and not self.sample.vars:
            raise ParamlabError("Write what the user says.")
        if messages and messages != self.sample.messages and not awaits_reply(messages):
            raise ParamlabError("End with a user's turn or a call's result. The label is the reply that comes next.")
        return messages

    def _labelled(self, sample: Sample) -> Sample:
        if self.choice == "draft":
            return sample if sample.is_draft else replace(sample, expect=None, ask=(), proposed=None)
        ask = self._asks() if self.kind == "ask" else ()
        calls = tuple(call.call() for call in self.calls) if self.kind == "call" else ()
        labelled = replace(sample, expect=None if ask else calls, ask=ask)
        if not sample.is_draft and labelled == sample:
            return sample
        is_as_proposed = self._was_draft and (calls, ask) == (self.sample.proposed, self.sample.ask)
        return relabelled(labelled, self.sample.accepted().source if is_as_proposed else self.source)

    def _asks(self) -> tuple[str, ...]:
        if not (ticked := self._ticked()):
            raise ParamlabError("Tick what the model should ask for.")
        before = [each.path for path in self.sample.ask for _, each in candidates(self.state.suite.tools, path)]
        is_untouched = tuple(before) == ticked and len(before) == len(self.sample.ask)
        return self.sample.ask if is_untouched else ticked  # a path may have been written without its tool

    def _accept(self) -> None:
        self.choice = self.kind
        self._save()

    def _save(self) -> None:
        suite = self.state.suite
        stored = next((each for each in suite.samples if each.id == self.sample.id), self.sample)
        edited = replace(
            stored,
            messages=self._messages(),
            tags=_names(self.tags, self.sample.tags),
            offer=_names(self.offer, self.sample.offer),
            results={tool: typed_result(tool, text) for tool, text in self.results.items() if text.strip()},
        )
        sample = self._labelled(edited)
        self.state.change(with_sample(suite, sample))
        self._owner.say(f"The sample is in the suite{', as a draft' if sample.is_draft else ''}.")
        self._close()
        self._on_saved(sample.id or self.state.suite.samples[-1].id)

    def _close(self) -> None:
        self.is_open = False


def _names(text: str, before: tuple[str, ...]) -> tuple[str, ...]:
    if text == ", ".join(before):  # one of them may hold a comma
        return before
    return tuple(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))
