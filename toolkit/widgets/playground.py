"""Chatting with a model under the present schema."""

from typing import Any

from toolkit.errors import ParamlabError, ServiceError
from toolkit.files import Json, to_json
from toolkit.messages import checked_messages
from toolkit.models import Model
from toolkit.models.exchange import Reply, Request
from toolkit.runs.replies import Malformed, usable_calls
from toolkit.runs.runner import Runner
from toolkit.schema.offer import Offer
from toolkit.schema.validation import Validator
from toolkit.schema.variant import BASELINE
from toolkit.suite import Sample, Suite
from toolkit.widgets.chat import checked_call
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.labels import TYPED
from toolkit.widgets.markup import Choice, Html, Text, attribute, button, el, empty, joined, row
from toolkit.widgets.model_picker import ModelPicker
from toolkit.widgets.page import Page
from toolkit.widgets.progress import Progress
from toolkit.widgets.state import State
from toolkit.widgets.turns import Conversation, Turn, awaits_reply
from toolkit.widgets.turns_editor import TurnsEditor, fill_result
from toolkit.words import clipped

_COMPOSER = [
    attribute("message", "Message", Text("What a user would say", rows=2), look="widest"),
    attribute("variant", "Under", Choice(lambda page: page.variants), applies=lambda page: page.state.suite.variants),
]
_MESSAGE = '[name="Message"]'
_ADVICE = "Write what a user would, and see the call, the constraints that it keeps and the request behind it."


class PlaygroundPage(Page):
    message, variant = "", BASELINE
    _messages: list[Json]
    _last_chat: Conversation | None = None

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._picker, self._form, self._progress = ModelPicker(state), LabelForm(self), Progress(self, abandons=True)
        self.assign([])

    @property
    def value(self) -> list[Json]:
        if (messages := self._chat.messages()) != self._messages:  # the same list, for as long as it says the same
            self._messages = messages
        return self._messages

    def assign(self, value: list[Json]) -> None:
        self._open(Conversation(checked_messages(value) if value else []))
        self._messages = value

    def _open(self, chat: Conversation) -> None:
        self._chat, self._editor = chat, TurnsEditor(self, chat)
        self._malformed = Html()  # the latest reply, if it could not be used. It is no part of the chat.

    def draw(self) -> Any:
        if self._form.is_open:
            return self._form.html()
        self.variants = [BASELINE, *self.state.suite.variants]
        self.variant = self.variant if self.variant in self.variants else BASELINE
        is_blank, is_waiting = not self._chat.turns, self._progress.is_running
        if is_waiting:
            last = el("div.bubble", self._progress.status)
            send, buttons = self._progress.stop_button(), []
        else:
            last = empty("Try your schema", _ADVICE) if is_blank else self._malformed
            send = button("Send", self._send, look="primary", key="enter")
            buttons = [
                button("Let the model go on", self._ask, disabled=is_blank),
                button("Turn into a sample", self._keep, disabled=is_blank),
                button("Back to the last chat", self._go_back, self._last_chat)
                if is_blank and self._last_chat
                else button("New chat", self._clear, disabled=is_blank),
            ]
        chat = self._editor.html(last, is_frozen=is_waiting), row(self, _COMPOSER, send), el("div.row", buttons)
        return self._picker.html(), el("div.stack.playground", chat, data_submits=True, data_focus=_MESSAGE)

    def _clear(self) -> None:
        self._last_chat = self._chat
        self.assign([])
        self.aim(_MESSAGE)

    def _go_back(self, chat: Conversation) -> None:
        self._open(chat)

    def _send(self) -> None:
        """With nothing typed, as after Enter in a result, the model goes on."""
        self._ask(self.message.strip())

    def _ask(self, text: str = "") -> None:
        suite = self.state.suite.select(variants=[self.variant])
        suite.with_samples([]).check()  # a faulty label is no reason not to chat
        offer = Offer(suite.tools, suite.variant(self.variant))
        if not awaits_reply(self._chat.checked()) and not text:
            raise ParamlabError("Write a message first.")
        said = self._chat.add("user", text) if text else None
        self._malformed, self.message = Html(), "" if text else self.message
        self.aim(_MESSAGE)
        self._progress.start(self._take_turn, self.state.model, suite, offer, self._chat, said)

    def _take_turn(
        self, runner: Runner, model: Model, suite: Suite, offer: Offer, chat: Conversation, said: Turn | None
    ) -> None:
        try:
            _ = suite.previews  # first, so that a fault there costs no call
            messages = suite.conversation(Sample("chat", chat.messages()), offer.variant.system)
            request = Request(offer.wire, offer.translate_history(messages))
            [reply] = runner.ask(model, request)
            if reply.error:
                raise ServiceError(reply.error)
            body = model.body(request) | model.written()["settings"]
            exact = _folded(f"The exact request ({offer.variant.name})", body)
            try:
                with self.state.lock:
                    turn = _add_reply(chat, reply, suite, offer)
                    turn.author, turn.notes = model.label, exact
            except Malformed as reason:
                self._malformed = el("div.turn", _unusable(reply, reason), exact)
        except ParamlabError:
            if said and not self.message:  # the message is given back, to be sent again
                with self.state.lock:
                    chat.turns.remove(said)
                    self.message = said.words.written()["content"]
            raise
        finally:
            self.aim(_MESSAGE)  # which the reply may have pushed out of view

    def _keep(self) -> None:
        """The last reply is the proposed label, and all before it the sample. A chat may also end with no reply."""
        if not (messages := self._chat.checked()):
            raise ParamlabError("Write a message first.")
        *_, last = self._chat.spoken()
        if last.role != "assistant" or self._malformed:
            self._form.begin(Sample(messages=messages), TYPED)
        else:
            calls = tuple(each.call() for each in last.calls)
            sample = Sample(messages=messages[: -len(last.messages())], proposed=calls)
            self._form.begin(sample, f"playground, from {last.author}" if last.author else TYPED)


def _add_reply(chat: Conversation, reply: Reply, suite: Suite, offer: Offer) -> Turn:
    """The reply as a turn in the baseline's names, with a result for each call. Servers refuse a call without one."""
    as_sent = usable_calls(reply, offer)
    calls = [offer.restore(call) if call.tool in offer.sent else call for call in as_sent]
    previews = [suite.previews.of(*call) for call in calls]
    turn = chat.add("assistant", reply.text)
    for (name, given), call, effects in zip(as_sent, calls, previews, strict=True):
        exchange = chat.add_call(turn, call)
        fill_result(exchange, suite, effects.get("search"))
        exchange.verdict = joined(
            checked_call(name, given, Validator(offer.sent[name]) if name in offer.sent else None),
            (_folded(f"The {kind} it would send", effects[kind], is_open=kind != "search") for kind in effects),
        )
    return turn


def _unusable(reply: Reply, reason: Malformed) -> Any:
    yield el("div.finding.bad", f"Malformed: {reason} It is left out of the chat.")
    if raw := "\n".join(filter(None, [reply.text, *map(str, reply.calls)])):
        yield el("pre.listing", clipped(raw, 4000))


def _folded(title: str, value: Any, *, is_open: bool = False) -> Html:
    listing = el("pre.listing", clipped(to_json(value, 2), 200_000))
    return el("details.aside", el("summary", title), listing, open=is_open)
