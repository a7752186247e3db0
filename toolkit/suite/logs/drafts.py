"""From logged records to drafts: each turn once, in its group, whatever the order of the lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.messages import calls_of, is_system
from toolkit.schema.tool import Tool
from toolkit.schema.validation import Validator
from toolkit.suite.groups import Groups
from toolkit.suite.logs import readers
from toolkit.suite.logs.exchange import Conversation
from toolkit.suite.logs.proposals import cut_off, parsed_arguments, proposal, refuse_unclear, replies
from toolkit.suite.logs.traces import spans_in
from toolkit.suite.logs.unknown import not_read

_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "refusal")  # what a model is sent
_NOT_OFFERED = "The logged request offered none of the suite's tools, so its reply is no label."
_FORBIDDEN = "The logged request allowed no call, so its reply is no label."
_UNIQUE_ID = 16  # characters. A shorter id of a call, such as `call_0`, comes again in other conversations.


class Spot(NamedTuple):
    number: int  # of the record, among all that are read together
    file: str
    place: str

    def __str__(self) -> str:
        return f"{self.file}: {self.place}"


@dataclass(eq=False)
class _Line:
    spot: Spot
    logged: Conversation
    messages: list[Json]
    turns: dict[int, Json]  # each reply, by its position
    stages: list[int]  # a hash of the conversation up to each position, less its system prompt
    name: str

    def key(self, turn: int) -> int:
        """The same wherever this turn is repeated, even after a history that was trimmed."""
        reply = self.turns[turn]
        ids = [str(each.get("id")) for each in reply.get("tool_calls", ())]
        return hash((ids[0], _gist(reply))) if ids and len(ids[0]) >= _UNIQUE_ID else self.stages[turn + 1]


class Log:
    """Logged records, from one file or several. `drafts` and `tools` add to `unread`."""

    def __init__(self) -> None:
        self.unread: dict[Spot, str] = {}
        self._read: list[tuple[Spot, Conversation]] = []
        self._requests: dict[str, list[tuple[Spot, Json]]] = defaultdict(list)  # of a batch, by `custom_id`
        self._results: list[tuple[Spot, Json]] = []

    def add(self, spot: Spot, record: Any) -> None:
        record = readers.as_record(record)
        if readers.is_batch_request(record):
            self._requests[str(record["custom_id"])].append((spot, record))
        elif readers.is_batch_result(record):
            self._results.append((spot, record))
        else:
            self._take(spot, record)

    def tools(self) -> list[Json]:
        """Each tool as it was most often sent."""
        self._pair_batches()
        every = [(to_json(each), each) for _, logged in self._read for each in logged.tools or ()]
        sent, times = dict(every), Counter(text for text, _ in every)
        return list({sent[text]["name"]: sent[text] for text in sorted(sent, key=times.__getitem__)}.values())

    def drafts(self, tools: Sequence[Tool]) -> Iterator[tuple[Spot, Json]]:
        """A draft at each assistant turn. What the assistant did is only proposed: it may be the very mistake."""
        self._pair_batches()
        validators = {tool.name: Validator(tool) for tool in tools}
        lines, spoiled = self._lines(list(validators))
        groups, has_tools = _grouped(lines), any(line.logged.tools for line in lines)
        for line, turn in _distinct_turns(lines, spoiled):
            is_strict = {each["name"]: "strict" in each for each in line.logged.tools or ()}
            draft: Json = {"id": f"{line.name}-{turn}", "messages": line.messages[:turn], "source": "log"}
            draft |= {"group": groups[line], "tags": line.logged.own.get("tags")}
            draft |= proposal(line.turns[turn], validators, is_strict)
            offer = [name for name in validators if name in is_strict]
            if isinstance(stated := line.logged.own.get("offer"), list):
                draft["offer"] = stated
            elif 0 < len(offer) < len(validators):
                draft["offer"] = offer
            elif not offer and has_tools and line.logged.tools is not None and draft.get("proposed") == []:
                draft |= {"proposed": None, "note": _NOT_OFFERED}
            if line.logged.forbids_calls and turn == max(line.turns) and draft.get("proposed") == []:
                draft |= {"proposed": None, "note": _FORBIDDEN}
            yield line.spot, draft

    @contextmanager
    def _noting(self, spot: Spot, record: Any) -> Iterator[None]:
        try:
            yield
        except ParamlabError as error:
            self.unread.setdefault(spot, str(error))
        except (AttributeError, LookupError, TypeError, ValueError):  # readers take a format's shapes on trust
            self.unread.setdefault(spot, not_read(record, "a part of it has an unknown shape"))

    def _take(self, spot: Spot, record: Json) -> None:
        for number, span in enumerate(spans_in(record)):
            inner = spot._replace(place=f"{spot.place}, part {number}") if number else spot
            with self._noting(inner, span):
                if reader := readers.reader_of(span):
                    self._read += [(inner, each) for each in reader.read(span)]

    def _pair_batches(self) -> None:
        answered = set()
        for spot, result in self._results:
            with self._noting(spot, result):
                asked = self._requests.get(name := str(result["custom_id"]), [])
                if not asked:
                    raise ParamlabError("a batch's result needs its request. Add both files at once, or joined as one.")
                if any(request != asked[0][1] for _, request in asked):
                    raise ParamlabError("several requests have its `custom_id`. Add one batch at a time.")
                answered.add(name)
                self._take(spot, readers.batch_pair(asked[0][1], result))
        for name in self._requests.keys() - answered:
            for spot, request in self._requests[name]:
                self._take(spot, request)
        self._requests.clear()
        self._results.clear()

    def _lines(self, tools: list[str]) -> tuple[list[_Line], set[int]]:
        """The sound lines, shortest first, and the keys of cut-off replies, which a later line repeats unmarked."""
        responses = {logged.response_id: logged for _, logged in self._read}
        lines, spoiled = [], set()
        for spot, logged in self._read:
            with self._noting(spot, logged.messages):
                whole = _with_earlier_turns(logged, responses)
                refuse_unclear(whole, logged.endings, [*tools, *(each["name"] for each in logged.tools or ())])
                line = _line(spot, logged, whole)
                if ending := cut_off(logged.messages, logged.endings):
                    spoiled.add(line.key(max(line.turns)))
                    raise ParamlabError(f"it holds a cut-off reply (it ended with {ending!r}), which is no label.")
                lines.append(line)
        lines.sort(key=lambda line: (sum(not is_system(each) for each in line.messages), line.name, line.logged.trace))
        return lines, spoiled


def _with_earlier_turns(logged: Conversation, responses: dict[str, Conversation]) -> list[Json]:
    if not logged.previous_id:
        return logged.messages
    chain = {id(logged): logged}
    while logged.previous_id:
        if logged.previous_id not in responses or id(logged := responses[logged.previous_id]) in chain:
            raise ParamlabError("it goes on from a `previous_response_id` whose own request was not read. Add that.")
        chain[id(logged)] = logged
    messages = [each for link in reversed(chain.values()) for each in link.messages]
    prompts = ([each for each in link.messages if is_system(each)] for link in chain.values())
    return next(filter(None, prompts), []) + [each for each in messages if not is_system(each)]


def _line(spot: Spot, logged: Conversation, whole: list[Json]) -> _Line:
    messages = [{key: each[key] for key in _MESSAGE_KEYS if each.get(key) not in (None, [])} for each in whole]
    messages = [each if len(each) > 1 else each | {"content": ""} for each in messages]
    stages = accumulate([*messages, {"role": "assistant"}], _next_stage, initial=0)
    name = str(logged.own.get("id") or f"log-{sha256(ascii(messages).encode()).hexdigest()[:12]}")
    return _Line(spot, logged, messages, replies(messages), list(stages), name)


def _next_stage(stage: int, message: Json) -> int:
    return stage if is_system(message) else hash((stage, _gist(message)))


def _gist(message: Json) -> str:
    """What stays the same when a history repeats a message. The words beside a call may not."""
    calls = [(call.tool, _respelled(call.as_text)) for call in calls_of(message)]
    return repr((message.get("role"), calls or str(message.get("content") or "").strip()))


@lru_cache(maxsize=4096)  # each line of a conversation repeats its earlier calls
def _respelled(arguments: str) -> str:
    return repr(parsed_arguments(arguments) or arguments)


def _distinct_turns(lines: list[_Line], spoiled: set[int]) -> Iterator[tuple[_Line, int]]:
    """Each turn from the line that knows it best: its own call, rather than a later one or a parent span."""

    def rank(line: _Line, turn: int) -> tuple[bool, ...]:
        return turn >= len(line.messages) - 1, bool(line.logged.tools), is_system(line.messages[0])

    turns = [(line, turn, line.key(turn), rank(line, turn)) for line in lines for turn in line.turns]
    best: dict[int, tuple[bool, ...]] = {}
    for _, _, key, knows in turns:
        best[key] = max(best.get(key, knows), knows)
    seen = set()
    for line, turn, key, knows in turns:
        if knows == best[key] and (knows[0] or key not in spoiled):
            setting = [*filter(is_system, line.messages[:turn]), [each["name"] for each in line.logged.tools or ()]]
            if (identity := (key, hash(repr((setting, line.logged.own.get("offer")))))) not in seen:
                seen.add(identity)
                yield line, turn


def _grouped(lines: list[_Line]) -> dict[_Line, str]:
    """A line is with its session, its trace, and the line that it continues. "Hello" is continued only once."""
    groups = Groups()
    open_ends: dict[int, list[_Line]] = defaultdict(list)
    for line in lines:
        logged = line.logged
        groups.join(line, [(kind, name) for kind, name in enumerate([logged.group, logged.trace]) if name])
        for key in map(line.key, reversed(list(line.turns)[:-1])):
            if ends := open_ends.get(key):
                if not (logged.group and ends[-1].logged.group):
                    groups.join(ends.pop(), [line])
                break
        open_ends[line.key(max(line.turns))].append(line)
    names = {groups.leader(line): line.name for line in reversed(lines)}
    names |= {groups.leader(line): line.logged.group for line in lines if line.logged.group}
    return {line: names[groups.leader(line)] for line in lines}
