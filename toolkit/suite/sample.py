"""One conversation, and what the model should do next."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import count
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import Json
from toolkit.files.parse import as_json
from toolkit.files.rebase import rebased
from toolkit.messages import Call, checked_messages, may_hide_call, text_of
from toolkit.schema.tool import Tool

HELD_OUT = "held-out"  # the tag of samples that are kept out of sight while tuning
MODEL_WRITTEN = "model-written"  # the `source` of a draft whose words are a model's, and how it starts once labelled
NAME_LISTS = ("ask", "tags", "offer")  # the keys that hold names

_KINDS = {"id": (str, int), "group": (str, int), "source": (str,), "note": (str,), "skip": (bool, str), "vars": (dict,)}


@dataclass(frozen=True)
class Sample:
    id: str = ""
    messages: list[Json] = field(default_factory=list)
    expect: tuple[Call, ...] | None = None
    ask: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    proposed: tuple[Call, ...] | None = None  # a label that nobody has accepted, so it is never scored
    source: str = ""  # where the label, or the proposal, came from
    skip: bool | str = False  # true, or the reason
    note: str = ""
    vars: Json = field(default_factory=dict)  # fills the prompt of a Latitude file
    group: str = ""  # shared by samples that are one piece of evidence, such as the turns of a conversation
    offer: tuple[str, ...] = ()  # the tools that are sent with it, where that is not all of them
    results: Json = field(default_factory=dict)  # by tool, what a lookup gets back, in place of the suite's
    where: str = field(default="", compare=False, repr=False)  # its file and line, for messages

    @property
    def is_draft(self) -> bool:
        """A model's draft may propose an `ask`. On any other sample, that is a label."""
        only_proposes = self.source == MODEL_WRITTEN and self.proposed is not None
        return self.expect is None and (not self.ask or only_proposes)

    @property
    def is_model_written(self) -> bool:
        return self.source.startswith(MODEL_WRITTEN)

    def accepted(self) -> "Sample":
        """The draft with its proposal as its label."""
        source = f"{self.source or 'proposal'}, accepted"
        return replace(self, expect=None if self.ask else self.proposed, proposed=None, source=source)

    def rejected(self) -> "Sample":
        """It stays in the file, so that adding its log again does not bring it back."""
        return replace(self, skip="rejected in review")

    @property
    def awaits_review(self) -> bool:
        return self.is_draft and not self.skip

    @property
    def is_scored(self) -> bool:
        return not self.is_draft and not self.skip

    @property
    def is_held_out(self) -> bool:
        return HELD_OUT in self.tags

    @property
    def is_doubtful(self) -> bool:
        """Whether its label is "no call" only because a logged call may have gone unread."""
        return self.is_scored and self.source == "log, accepted" and self.expect == () and _may_be_unread(self.note)

    @property
    def place(self) -> str:
        return self.where or f"sample {self.id!r}"

    @property
    def last_words(self) -> str:
        return next((text_of(message) for message in reversed(self.messages) if message["role"] == "user"), "")

    @classmethod
    def of(cls, data: Any, where: str = "") -> "Sample":
        """Check a sample as a user writes it."""
        if not isinstance(data, dict):
            raise ParamlabError('a sample is an object, such as {"messages": "Hello", "expect": []}.')
        refuse_unknown(data, KEYS)
        data = {key: value for key, value in data.items() if value is not None}
        for key, kinds in _KINDS.items():
            if key in data and not isinstance(data[key], kinds):
                raise ParamlabError(f"`{key}` cannot be {data[key]!r}.")
        if data.get("ask") and data.get("expect"):
            raise ParamlabError("it has both `expect` and `ask`. Keep one: `ask` means that no call is wanted.")
        if data.get("offer") == []:
            raise ParamlabError("`offer` names no tool. Name some, or leave it out to send them all.")
        if data.get("source") == "log" and data.get("proposed") == [] and _may_be_unread(data.get("note", "")):
            data |= {"proposed": None, "note": data.get("note") or "The logged reply was not read, and may be a call."}
        ask = _names(data, "ask")
        is_all_prompt = data.get("vars") and not data.get("messages")
        return cls(
            id=str(data.get("id", "")),
            messages=[] if is_all_prompt else checked_messages(data.get("messages")),
            expect=None if ask else _calls(data.get("expect")),
            ask=ask,
            tags=_names(data, "tags"),
            proposed=_calls(data.get("proposed")),
            source=data.get("source", ""),
            skip=data.get("skip", False),
            note=data.get("note", ""),
            vars=data.get("vars", {}),
            group=str(data.get("group", "")) or _logged_conversation(data),
            offer=_names(data, "offer"),
            results=checked_results(data.get("results", {})),
            where=where,
        )

    def written(self) -> Json:
        """The sample as it stands in a file."""
        data: Json = {}
        for key in KEYS:
            value = getattr(self, key)
            if key in ("expect", "proposed") and value is not None:  # an empty list says "no call"
                data[key] = [call._asdict() for call in value]
            elif value:
                data[key] = list(value) if key in NAME_LISTS else value
        if self.messages == [{"role": "user", "content": self.last_words}]:
            data["messages"] = self.last_words
        return data

    def offers(self, tool: str) -> bool:
        return not self.offer or tool in self.offer

    def says_the_same(self, other: "Sample") -> bool:
        """Whether a reply to one is a reply to the other."""
        ours, theirs = ((each.messages, each.vars, set(each.offer), each.results) for each in (self, other))
        return ours == theirs


KEYS = [each.name for each in fields(Sample) if each.name != "where"]


def identified(samples: Iterable[Sample | Json]) -> tuple[Sample, ...]:
    """The samples, each with an id of its own. One that has none is named by its position."""
    checked = [_checked(sample, number) for number, sample in enumerate(samples, 1)]
    named: dict[str, Sample] = {}
    for sample in checked:
        if sample.id in named:
            raise ParamlabError(
                f"{sample.place}: duplicate id {sample.id!r}, first used at {named[sample.id].place}. Rename one."
            )
        if sample.id:
            named[sample.id] = sample
    for index, sample in enumerate(checked):
        if not sample.id:
            name = next(f"#{number}" for number in count(index + 1) if f"#{number}" not in named)
            checked[index] = named[name] = replace(sample, id=name)
    return tuple(checked)


def _checked(sample: Any, number: int) -> Sample:
    if isinstance(sample, Sample):
        # A user may make one with the values that a file would have, as in `Sample(messages="Hi", expect=[])`.
        if not isinstance(sample.messages, str) and not isinstance(sample.expect, list):
            return sample
        sample = {key: getattr(sample, key) for key in KEYS}
    with located(f"sample {number}"):
        return Sample.of(sample)


def checked_results(results: Any) -> Json:
    if not isinstance(results, dict):
        raise ParamlabError('`results` gives what each tool returns, such as {"find_user": {"id": "u_7"}}.')
    checked: Json = as_json(results)
    return checked


def _names(data: Json, key: str) -> tuple[str, ...]:
    names = data.get(key, [])
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not all(isinstance(name, str | int) for name in names):
        raise ParamlabError(f"`{key}` is a list of names, not {names!r}.")
    return tuple(dict.fromkeys(map(str, names)))


def _calls(calls: Any) -> tuple[Call, ...] | None:
    if calls is None:
        return None
    return tuple(map(_call, calls if isinstance(calls, list | tuple) else [calls]))


def _call(call: Any) -> Call:
    if isinstance(call, Call):
        call = call._asdict()
    if isinstance(call, dict):
        refuse_unknown(call, Call._fields)
    if not (isinstance(call, dict) and isinstance(call.get("tool"), str)):
        raise ParamlabError('`expect` lists calls, such as [{"tool": "name", "arguments": {}}]. [] means no call.')
    arguments = call.get("arguments") or {}
    if not isinstance(arguments, dict):
        raise ParamlabError("`arguments` is an object of names and values.")
    return Call(call["tool"], arguments)


def _logged_conversation(data: Json) -> str:
    """The group of a turn from a log, whose id is its conversation's name and the number of messages before it."""
    if data.get("source", "").partition(",")[0] != "log":
        return ""
    name, _, turn = str(data.get("id", "")).rpartition("-")
    length = len(data["messages"]) if isinstance(data.get("messages"), list) else 1
    is_turn = name.startswith("log-") or turn == str(length)  # and not one of a series, such as case-1 and case-2
    return name if is_turn else ""


def _may_be_unread(note: str) -> bool:
    """A suite from 0.1.0 may propose "no call" for a reply that was not read. A true one has its words as the note."""
    return not note or may_hide_call(note)


class Change(NamedTuple):
    """What a save does to one record of a samples file."""

    number: int | None  # of the record in the file, or None if the sample is new there
    before: Json | None  # the sample as it was read, or None if it is to be written in full
    after: Json

    def made_to(self, record: Any) -> Any:
        return self.after if self.before is None else rebased(record, self.before, self.after)


class Changes(NamedTuple):
    records: list[Change]  # for every sample that the file is to hold, in order
    old_tools: Sequence[Tool]
    tools: Sequence[Tool]
    paths: Mapping[str, str]  # today's path of each of the old tools' parameters that remains
