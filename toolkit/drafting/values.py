"""The values that each parameter may be given: from its schema, from the suite's labels, and from the writer."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from toolkit.drafting.speech import CLOCK, DAY
from toolkit.errors import ParamlabError
from toolkit.files import to_json
from toolkit.files.parse import JSON
from toolkit.schema.keywords import listed
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite import Suite
from toolkit.words import clipped, folded, gist, words

Ask = Callable[[str, Sequence[str]], list[str]]  # given instructions and questions, the writer's answer to each

ENOUGH = 6  # values of one parameter
MOST_NAMED = 12  # codes of one parameter whose names are asked for
LONGEST = 120  # characters
FARTHEST_BOUND = 100_000  # one past this is a type's limit, which no user means

_DAYS_AHEAD = (1, 4, 11, 18, 26, 39, 52, 67, 83, 104)
_CLOCKS = ("08:00", "09:30", "11:15", "13:00", "14:45", "16:30", "19:00")
_NUMBERS = (2, 3, 5, 8, 12, 20)
_CODE = re.compile(r"[A-Z]{2,3}")
_RULES = ("type", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "multipleOf")

_INVENTING = """\
You make up test data. Give six realistic and varied values for one field of a form. \
Answer with only a JSON list, on one line.

Form: Order a taxi
Field: pickup; type string
Values: ["12 Elm Road", "Central Station", "Hotel Miramar", "88 King Street", "City Hospital", "the north harbour"]

Form: Print a document
Field: copies; type integer
Values: [2, 15, 4, 30, 7, 120]

Form: Refund a payment
Field: payment id; type string
Values: ["PAY-2041", "PAY-7730", "PAY-118", "PAY-9052", "PAY-364", "PAY-5589"]

Form: Add a supplier
Field: business; type string
Values: ["Northwind Paper", "Okafor Tools", "Blue Fern Ltd", "Sato Logistics", "Meridian Foods", "Varga Steel"]"""

_NAMING = """\
Say what a code stands for, in a word or two.

Convert money: JPY stands for? yen
Fly a parcel: MAD stands for? Madrid
Fly a parcel: YVR stands for? Vancouver
Ship abroad: BR stands for? Brazil"""

_CODING = """\
Give the standard code of a name, and nothing else.

Convert money: the code for yen is? JPY
Fly a parcel: the code for Madrid is? MAD
Fly a parcel: the code for Vancouver is? YVR
Ship abroad: the code for Brazil is? BR"""


def purpose(tool: Tool) -> str:
    """What a tool does, in the first sentence of its description or else in the words of its name."""
    return _first_sentence(tool.description) or " ".join(words(tool.name))


def meaning(parameter: Parameter) -> str:
    """A parameter's name in words, and its description where that says more."""
    name, about = " ".join(words(" ".join(parameter.keys[-2:]))), _first_sentence(parameter.description)
    return f"{name} ({about})" if gist(about) - gist(name) else name


def _first_sentence(text: str) -> str:
    return clipped(re.split(r"(?<=\w\w)\.\s+(?=[A-Z])|\n", text.strip())[0].rstrip("."), 160)


def fixed_values(leaf: Parameter) -> list[Any]:
    """All that it may be, if those are few."""
    schema = leaf.element.schema
    if leaf.element.type == "boolean":
        return [True, False]
    return list(filter(_is_sayable, [schema["const"]] if "const" in schema else leaf.choices))


def _bounds(leaf: Parameter) -> list[Any]:
    limits = (leaf.element.schema.get(keyword) for keyword in ("minimum", "maximum"))
    return [limit for limit in limits if isinstance(limit, int | float) and abs(limit) <= FARTHEST_BOUND]


class Values:
    """`of` has the values for each leaf's path, and `names` what people call those that are codes."""

    def __init__(self, suite: Suite, tools: Sequence[Tool], today: date, ask: Ask) -> None:
        self._key, self._today, self._labelled = suite.answer_key, today, suite.coverage()
        leaves = [(tool, leaf) for tool in tools for leaf in tool.root.leaves]
        self.of = {leaf.path: self._valid(tool, leaf, self._known(leaf)) for tool, leaf in leaves}
        for _ in range(2):  # a small writer may give one value at first, and more once it is shown that one
            self._invent([(tool, leaf) for tool, leaf in leaves if self._is_short(leaf)], ask)
        for tool, leaf in leaves:
            if len(self.of[leaf.path]) < ENOUGH / 2 and not fixed_values(leaf):
                namesakes = [each for _, other in leaves if other.name == leaf.name for each in self.of[other.path]]
                numbers = _NUMBERS if leaf.element.type in ("integer", "number") else ()
                self.of[leaf.path] = self._valid(tool, leaf, [*self.of[leaf.path], *namesakes, *numbers])
        self.names = self._names(leaves, ask)

    def _invent(self, leaves: list[tuple[Tool, Parameter]], ask: Ask) -> None:
        """A parameter that many tools describe alike, such as a repository's owner, is asked about once."""
        firsts: dict[str, str] = {}
        questions = [
            firsts.setdefault(meaning(leaf) if "(" in meaning(leaf) else leaf.path, self._question(tool, leaf))
            for tool, leaf in leaves
        ]
        for (tool, leaf), answer in zip(leaves, ask(_INVENTING, questions), strict=True):
            found = [*self.of[leaf.path], *_listed(answer, leaf)]
            self.of[leaf.path] = self._valid(tool, leaf, self._moments(leaf, found) or found)

    def _known(self, leaf: Parameter) -> list[Any]:
        schema = leaf.element.schema
        given = [*self._labelled[leaf.path], *listed(leaf.schema, "examples"), *listed(schema, "examples")]
        seen = [each for value in given for each in (value if isinstance(value, list) else [value])]
        return fixed_values(leaf) or self._moments(leaf, seen) or [*_bounds(leaf), *seen]

    def _moments(self, leaf: Parameter, seen: list[Any]) -> list[str]:
        """Dates and times are made here, since a writer's would lie in its own past."""
        texts, form = [each for each in seen if isinstance(each, str)], leaf.element.schema.get("format")
        days = [str(self._today + timedelta(ahead)) for ahead in _DAYS_AHEAD]
        is_named_so = not form and leaf.element.is_free_text and "date" in words(leaf.name)
        if form == "date" or (all(map(DAY.fullmatch, texts)) if texts else is_named_so):
            return days
        if form == "date-time":
            return [f"{day}T{clock}:00Z" for day, clock in zip(days, _CLOCKS, strict=False)]
        if texts and all(map(CLOCK.fullmatch, texts)):
            return [clock + texts[0][len(clock) :] for clock in _CLOCKS]
        return []

    def _valid(self, tool: Tool, leaf: Parameter, values: list[Any]) -> list[Any]:
        distinct = {folded(str(value)): value for value in values if _is_sayable(value)}
        validator = self._key.validator(tool.name)
        return [value for value in distinct.values() if not validator.violations(value, leaf.element)]

    def _is_short(self, leaf: Parameter) -> bool:
        is_plain = leaf.element.type not in ("object", "array")
        return is_plain and not fixed_values(leaf) and len(self.of[leaf.path]) < ENOUGH - 1

    def _question(self, tool: Tool, leaf: Parameter) -> str:
        schema, known = leaf.element.schema, self.of[leaf.path][len(_bounds(leaf)) :]
        rules = "".join(f"; {keyword} {schema[keyword]}" for keyword in _RULES if keyword in schema)
        like = f"; others like {to_json(known)}" if known else ""
        return f"Form: {purpose(tool)}\nField: {meaning(leaf)}{rules}{like}\nValues:"

    def _names(self, leaves: list[tuple[Tool, Parameter]], ask: Ask) -> dict[str, str]:
        """Users say Lisbon for LIS. A name counts only if the writer, asked afresh, gets the code back from it."""
        coded = [(tool, leaf) for tool, leaf in leaves if _are_codes(self.of[leaf.path])]
        forms = {code: purpose(tool) for tool, leaf in coded for code in self.of[leaf.path][:MOST_NAMED]}
        answers = ask(_NAMING, [f"{form}: {code} stands for?" for code, form in forms.items()])
        names = {code: _name_in(answer) for code, answer in zip(forms, answers, strict=True)}
        names = {code: name for code, name in names.items() if 0 < len(words(name)) <= 4 and code not in name}
        questions = [f"{forms[code]}: the code for {name} is?" for code, name in names.items()]
        recalled = dict(zip(names, ask(_CODING, questions), strict=True))
        names = {code: name for code, name in names.items() if set(_CODE.findall(recalled[code])) == {code}}
        for _, leaf in coded:
            named = [code for code in self.of[leaf.path] if code in names]
            if len(named) >= ENOUGH / 2 and not fixed_values(leaf):  # one stays a code, as some users do say those
                self.of[leaf.path] = named + [code for code in self.of[leaf.path] if code not in names][:1]
        return names


def _are_codes(values: list[Any]) -> bool:
    return len(values) > 1 and all(isinstance(value, str) and _CODE.fullmatch(value) for value in values)


def _name_in(answer: str) -> str:
    return answer.rpartition(" stands for ")[2].partition(",")[0].strip(" .\n\"'")


def _is_sayable(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip()) and value == value.strip() and value.isprintable() and len(value) <= LONGEST
    return isinstance(value, int | float)


def _listed(answer: str, leaf: Parameter) -> Iterator[Any]:
    """The values in a writer's list, even if that is cut off, or each is wrapped in an object."""
    rest = re.sub(r"\A[^[{]*\[?", "[", answer)
    with suppress(ValueError, ParamlabError, RecursionError):
        while rest.startswith(("[", ",")):
            value, end = JSON.raw_decode(rest := rest[1:].lstrip())
            rest = rest[end:].lstrip()
            if isinstance(value, dict):
                value = value.get(leaf.name, value.get("value"))
            if rest or not isinstance(value, int | float):  # a number at the very end may have lost digits
                yield from value if isinstance(value, list) else [value]
