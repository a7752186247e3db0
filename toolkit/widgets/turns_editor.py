"""The fields and buttons that edit a conversation, in the sample form and the Playground."""

from functools import partial
from typing import Any

from toolkit.files import Json, to_json
from toolkit.messages import Call
from toolkit.suite import Suite
from toolkit.widgets.markup import Choice, Field, Html, Text, attribute, button, chip, el, hint, joined
from toolkit.widgets.page import Page
from toolkit.widgets.turns import Conversation, Exchange, Turn, Words, is_text
from toolkit.words import clipped, counted

TURNS_AT_ONCE = 20

_LABELS = {"user": "What the user says", "assistant": "What the assistant says", "tool": "A result with no call"}
_ARGUMENTS = attribute("arguments", "Arguments", Text("{}", rows=2), look="code")


def fill_result(exchange: Exchange, suite: Suite, found: Json | None = None) -> None:
    """Give a call the result that the suite has for its tool, or else what its search `found`."""
    canned = suite.settings.get("results", {})
    if exchange.tool in canned:
        exchange.answer(to_json(canned[exchange.tool]), "From the suite's results.")
    elif found is not None:
        exchange.answer(to_json(found), "From the suite's search.")
    else:
        exchange.answer('{"ok": true}', "A stand-in, as the suite has no result for this tool.")


class TurnsEditor:
    """A part of its owner's page, so that Enter in any of its fields presses the owner's button."""

    def __init__(self, owner: Page, conversation: Conversation) -> None:
        self._owner, self.conversation = owner, conversation
        self._hidden = max(0, len(conversation.turns) - TURNS_AT_ONCE)

    def html(self, *after: Any, is_frozen: bool = False) -> Html:
        """It opens at the last turn, or at what comes `after` that."""
        turns, hidden = self.conversation.turns, self._hidden
        earlier = hidden > 0 and button(f"{counted(hidden, 'earlier turn')}…", self._show_earlier, look="quiet")
        shown = el("div.turns", earlier, map(self._turn, turns[hidden:]), after, data_shows=":scope > :last-child")
        has_system = any(turn.role in ("system", "developer") for turn in turns)
        more = el(
            "div.actions",
            button("+ User turn", self._add, "user", look="quiet"),
            button("+ Assistant turn", self._add, "assistant", look="quiet"),
            button("+ Call and result", self._add_call, look="quiet"),
            not has_system and button("+ System prompt", self._add, "system", look="quiet"),
        )
        return el("fieldset.stack.tight.editor", shown, more, disabled=is_frozen)

    def _turn(self, turn: Turn) -> Html:
        if turn.is_removed:
            return self._removed(turn, f"the {turn.role} turn")
        is_first = turn is self.conversation.turns[0]
        buttons = el(
            "div.actions.last",
            turn.role == "assistant" and button("+ Call", self._add_call, turn, look="quiet"),
            not is_first and button("Move up", self._move_up, turn, look="quiet.up"),
            button("Remove turn", self._set_removed, turn, True, look="quiet"),
        )
        return el(
            f"div.turn.{'from-user' if turn.role == 'user' else ''}",
            el("div.actions", el("span.role", turn.author or turn.role), buttons),
            _fields(turn.words, _LABELS.get(turn.role, "System prompt"), "unlabelled"),
            map(self._exchange, turn.exchanges),
            turn.notes,
            data_name=id(turn),
        )

    def _exchange(self, exchange: Exchange) -> Html:
        if exchange.is_removed:
            return self._removed(exchange, f"the call to {exchange.tool} and its result")
        tools = Choice(dict.fromkeys([*self._owner.state.suite.tools_by_name, exchange.tool]).keys())
        tool = Field("Tool called", tools, lambda it: it.tool, self._choose_tool, look="unlabelled.picker")
        remove = button("Remove call", self._set_removed, exchange, True, look="quiet.last")
        call = joined(el("div.actions", tool.html(exchange), remove), _ARGUMENTS.html(exchange))
        if exchange.verdict:
            verdict = hint("You edited this call.") if exchange.is_edited else exchange.verdict
            call = joined(el("div.stack.tight", verdict), el("details.aside", el("summary", "Edit the call"), call))
        origin = not exchange.result.is_edited and exchange.result_origin and hint(exchange.result_origin)
        return el("div.call", call, _fields(exchange.result, "Result", "code"), origin, data_name=id(exchange))

    def _removed(self, part: Turn | Exchange, name: str) -> Html:
        put_back = button("Put back", self._set_removed, part, False, look="quiet")
        return el("div.actions", hint(f"Removed {name}."), put_back, data_name=id(part))

    def _aim(self, part: Turn | Exchange, inner: str) -> None:
        self._owner.aim(f'[data-name="{id(part)}"] {inner}')

    def _show_earlier(self) -> None:
        self._hidden = max(0, self._hidden - TURNS_AT_ONCE)
        self._aim(self.conversation.turns[self._hidden], ":is(textarea, button)")

    def _add(self, role: str) -> None:
        self._aim(self.conversation.add(role), "textarea")
        if role == "system":
            self._hidden = 0

    def _add_call(self, turn: Turn | None = None) -> None:
        state = self._owner.state
        call = Call(state.selected[0].name, {})
        exchange = self.conversation.add_call(turn or self.conversation.add("assistant"), call)
        fill_result(exchange, state.suite)
        self._aim(exchange, "select")

    def _choose_tool(self, exchange: Exchange, name: str) -> None:
        exchange.tool = name
        if exchange.result_origin and not exchange.result.is_edited:
            fill_result(exchange, self._owner.state.suite)

    def _move_up(self, turn: Turn) -> None:
        turns = self.conversation.turns
        place = turns.index(turn) - 1
        turns.insert(place, turns.pop(place + 1))
        self._hidden = min(self._hidden, place)
        self._aim(turn, ".wb-up" if place else "textarea")

    def _set_removed(self, part: Turn | Exchange, is_removed: bool) -> None:
        part.is_removed = is_removed
        self._aim(part, "button" if is_removed else "textarea")


def _fields(words: Words, label: str, look: str) -> Any:
    def read(place: int, words: Words) -> Any:
        return words.parts[place]["text"]

    def write(place: int, words: Words, text: str) -> None:
        words.write(place, text)

    for place, part in enumerate(words.parts):
        if is_text(part):
            name = f"{label}, part {place + 1}" if place else label
            yield Field(name, Text(label, rows=2), partial(read, place), partial(write, place), look=look).html(words)
        else:
            yield el("div", chip(f"{clipped(str(part.get('type', 'attachment')), 40)}, kept as it is"))
