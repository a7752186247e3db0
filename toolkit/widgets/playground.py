"""Chatting with a model under the present schema."""

from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.messages import answered
from toolkit.models import Model
from toolkit.models.exchange import Request
from toolkit.runs.replies import Malformed, usable_calls
from toolkit.runs.runner import Round, Runner
from toolkit.schema.offer import Offer
from toolkit.schema.validation import Validator
from toolkit.schema.variant import BASELINE
from toolkit.suite import Sample, Suite
from toolkit.widgets.chat import bubble, call_card
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.markup import Choice, Html, Text, attribute, button, el, empty, joined, row
from toolkit.widgets.model_picker import ModelPicker, reply_of, waiting_for
from toolkit.widgets.page import Page
from toolkit.widgets.state import State
from toolkit.words import clipped

_COMPOSER = [
    attribute("message", "Message", Text("What a user would say", live=True), look="widest"),
    attribute("variant", "Under", Choice(lambda page: page.variants), applies=lambda page: page.state.suite.variants),
]


class PlaygroundPage(Page):
    message, variant = "", BASELINE
    _pending = ""  # the message that awaits its reply
    _notice = ""  # what is holding that up

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._picker, self._form, self._runner = ModelPicker(state), LabelForm(self), Runner(watch=self._watch)
        self.assign([])

    @property
    def value(self) -> list[Json]:
        return self._messages

    def assign(self, value: list[Json]) -> None:
        self._messages = value
        self._turns: list[Html] = []

    def draw(self) -> Any:
        self.variants = [BASELINE, *self.state.suite.variants]
        self.variant = self.variant if self.variant in self.variants else BASELINE
        turns = list(self._turns)
        if self._pending:
            turns.append(bubble({"role": "user", "content": self._pending}))
            turns.append(el("div.bubble.waiting", self._notice or waiting_for(self.state.model)))
        advice = "Write what a user would, and see the call, the constraints that it keeps and the request behind it."
        yield self._picker.html(), el("div.chat", turns) if turns else empty("Try your schema", advice)
        if self._form.is_open:
            yield self._form.html()
        elif self._pending:
            yield row(self, _COMPOSER, button("Stop", self._runner.abandon, look="danger"))
        else:
            yield row(self, _COMPOSER, button("Send", self._send, look="primary", key="enter"))
            keep = button("Turn into a sample", self._keep, disabled=not turns)
            yield el("div.row", keep, button("New chat", self.assign, [], disabled=not turns))

    def _send(self) -> None:
        if not (text := self.message.strip()):
            raise ParamlabError("Write a message first.")
        suite = self.state.suite.select(variants=[self.variant])
        suite.with_samples([]).check()  # a faulty label is no reason not to chat
        offer = Offer(suite.tools, suite.variant(self.variant))
        self._pending, self.message = text, ""
        self._runner.resume()
        self.in_background(self._ask, suite, offer, [*self._messages, {"role": "user", "content": text}])

    def _watch(self, current: Round) -> None:
        while not current.over.wait(0.25):
            if current.notice != self._notice:
                with self.state.acting():
                    self._notice = current.notice

    def _ask(self, suite: Suite, offer: Offer, asked: list[Json]) -> None:
        try:
            self._take_turn(self.state.model, suite, offer, asked)
        except ParamlabError:
            self.message = self.message or self._pending
            raise
        finally:
            with self.state.acting():
                self._pending = self._notice = ""

    def _take_turn(self, model: Model, suite: Suite, offer: Offer, asked: list[Json]) -> None:
        previews = suite.previews  # first, so that a fault there costs no call
        messages = suite.conversation(Sample("chat", asked), offer.variant.system)
        request = Request(offer.wire, offer.translate_history(messages))
        reply = reply_of(self._runner, model, request)
        shown = [bubble(asked[-1]), reply.text and bubble({"role": "assistant", "content": reply.text})]
        try:
            as_sent = usable_calls(reply, offer)
        except Malformed as reason:
            as_sent = []
            shown.append(el("div.finding.bad", f"Malformed: {reason}"))
        for name, given in as_sent:
            shown.append(call_card(name, given, Validator(offer.sent[name]) if name in offer.sent else None))
        calls = tuple(map(offer.restore, as_sent))
        effects = [previews.of(call.tool, call.arguments) for call in calls]
        shown += [_folded(f"The {kind} it would send", each[kind], is_open=True) for each in effects for kind in each]
        body = model.body(request) | model.written()["settings"]
        self._turns.append(joined(shown, _folded(f"The exact request ({offer.variant.name})", body)))
        # Servers refuse a history in which a call has no result, so each gets its search's or a plain "ok".
        results = [effect.get("search", {"ok": True}) for effect in effects]
        self._messages = [*asked, *answered(reply.text, calls, results, len(asked))]
        self._latest = Sample(messages=asked, proposed=calls), f"playground, from {model.label}"

    def _keep(self) -> None:
        self._form.begin(*self._latest)


def _folded(title: str, value: Any, *, is_open: bool = False) -> Html:
    listing = el("pre.listing", clipped(to_json(value, 2), 200_000))
    return el("details.aside", el("summary", title), listing, open=is_open)
