"""A conversation that is being edited. Whatever is not touched is written back as it came."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, parse_json, to_json
from toolkit.messages import Call, calls_of
from toolkit.widgets.markup import Html


class Words:
    """One message's content, as parts. Those with no text, such as pictures, are only carried along."""

    def __init__(self, message: Json) -> None:
        self.message, content = message, message.get("content") or ""
        self.parts: list[Json] = [*content] if isinstance(content, list) else [{"type": "text", "text": content}]
        if not any(map(is_text, self.parts)):
            self.parts.append({"type": "text", "text": ""})
        self._first_parts = [*self.parts]

    @property
    def is_edited(self) -> bool:
        return self.parts != self._first_parts

    @property
    def filled(self) -> list[Json]:
        return [part for part in self.parts if not is_text(part) or part["text"].strip()]

    def write(self, place: int, text: str) -> None:
        self.parts[place] = self.parts[place] | {"text": text}

    def written(self) -> Json:
        if not self.is_edited:
            return self.message
        has_parts = isinstance(self.message.get("content"), list)
        return self.message | {"content": (self.filled or "") if has_parts else self.parts[0]["text"]}


def is_text(part: Json) -> bool:
    return isinstance(part.get("text"), str)


class Exchange:
    """A call in the conversation, and its result."""

    is_removed = False
    result_place = math.inf  # among the messages that came, since results need not be in the order of their calls
    verdict = Html()  # on the call as a model made it
    result_origin = ""  # where a result that was filled in came from

    def __init__(self, given: Json) -> None:
        [call] = calls_of({"tool_calls": [given]})
        self.given, self.id = given, given.get("id")
        self.tool, self.arguments = self._first = call.tool, call.as_text
        self.answer("")

    @property
    def is_edited(self) -> bool:
        return (self.tool, self.arguments) != self._first

    @property
    def has_result(self) -> bool:
        return self.result_place < math.inf or self.result.is_edited or bool(self.result_origin)

    def answer(self, text: str, origin: str = "") -> None:
        self.result, self.result_origin = Words({"role": "tool", "tool_call_id": self.id, "content": text}), origin

    def call(self) -> Call:
        with located(f"the arguments of {self.tool}"):
            arguments = parse_json(self.arguments.strip() or "{}")
            if not isinstance(arguments, dict):
                raise ParamlabError('write an object, such as {"name": "value"}.')
        return Call(self.tool, arguments)

    def written(self) -> Json:
        if not self.is_edited:
            return self.given
        arguments = self.arguments
        with suppress(ParamlabError):  # `Conversation.checked` refuses it
            arguments = self.call().as_text
        return self.given | {"function": {"name": self.tool, "arguments": arguments}}


class Turn:
    """A message and, where it makes calls, the messages that answer them."""

    is_removed = False
    author = ""  # the model whose reply it is
    notes = Html()

    def __init__(self, message: Json, *, is_new: bool = False) -> None:
        self.role, self.words, self._is_new = message["role"], Words(message), is_new
        self.exchanges = [Exchange(call) for call in message.get("tool_calls") or ()]

    @property
    def calls(self) -> list[Exchange]:
        return [each for each in self.exchanges if not each.is_removed]

    def messages(self) -> list[Json]:
        message, calls = self.words.written(), [each.written() for each in self.calls]
        if calls:
            message = message | {"tool_calls": calls}
        elif self.exchanges:
            message = {key: value for key, value in message.items() if key != "tool_calls"}
        is_blank = not calls and not self.words.filled and (self._is_new or message != self.words.message)
        if self.is_removed or is_blank:
            return []
        in_order = sorted(self.calls, key=lambda each: each.result_place)
        return [message, *(each.result.written() for each in in_order if each.has_result)]


class Conversation:
    def __init__(self, messages: Sequence[Json]) -> None:
        self.turns: list[Turn] = []
        for place, message in enumerate(messages):
            if exchange := self._answered_by(message):
                exchange.result, exchange.result_place = Words(message), place
            else:
                self.turns.append(Turn(message))

    def _answered_by(self, message: Json) -> Exchange | None:
        waiting = self.turns[-1].exchanges if self.turns and message["role"] == "tool" else []
        return next((each for each in waiting if not each.has_result and each.id == message.get("tool_call_id")), None)

    def add(self, role: str, text: str = "") -> Turn:
        turn = Turn({"role": role, "content": text}, is_new=True)
        self.turns.insert(0 if role == "system" else len(self.turns), turn)
        return turn

    def add_call(self, turn: Turn, call: Call) -> Exchange:
        taken = {str(each.id) for other in self.turns for each in other.exchanges}
        name = next(f"call_{number}" for number in count(1) if f"call_{number}" not in taken)
        function = {"name": call.tool, "arguments": to_json(call.arguments)}
        turn.exchanges.append(Exchange({"id": name, "type": "function", "function": function}))
        return turn.exchanges[-1]

    def spoken(self) -> Iterator[Turn]:
        """The turns that are neither removed nor blank."""
        return (turn for turn in self.turns if turn.messages())

    def messages(self) -> list[Json]:
        return [message for turn in self.turns for message in turn.messages()]

    def checked(self) -> list[Json]:
        """The messages, unless a call was edited into something that is no call."""
        for exchange in (each for turn in self.spoken() for each in turn.calls if each.is_edited):
            exchange.call()
        return self.messages()


def typed_result(tool: str, text: str) -> Any:
    """JSON, or else plain text. What starts like JSON is taken for a slip."""
    try:
        return parse_json(text)
    except ParamlabError as error:
        if text.lstrip().startswith(("[", "{")):
            raise ParamlabError(f"the result of {tool} starts as JSON, but is not: {error}") from None
        return text


def awaits_reply(messages: Sequence[Json]) -> bool:
    return bool(messages) and messages[-1]["role"] in ("user", "tool")
