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

Ask = Callable[[Sequence[str]], list[str]]  # the writer's answer to each question

ENOUGH = 8  # values of one parameter
MOST_NAMED = 12  # codes of one parameter whose names are asked for
LONGEST = 120  # characters
FARTHEST_BOUND = 100_000  # one past this is a type's limit, which no user means

_DAYS_AHEAD = (1, 4, 11, 18, 26, 39, 52, 67, 83, 104)
_CLOCKS = ("08:00", "09:30", "11:15", "13:00", "14:45", "16:30", "19:00")
_CODE = re.compile(r"[A-Z]{2,3}")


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


def bounds(leaf: Parameter) -> list[Any]:
    limits = (leaf.element.schema.get(keyword) for keyword in ("minimum", "maximum"))
    return [limit for limit in limits if isinstance(limit, int | float) and abs(limit) <= FARTHEST_BOUND]


class Values:
    """`of` has the values for each leaf's path, and `names` what people call those that are codes."""

    def __init__(self, suite: Suite, tools: Sequence[Tool], today: date, ask: Ask) -> None:
        self._key, self._today, self._labelled = suite.answer_key, today, suite.coverage()
        leaves = [(tool, leaf) for tool in tools for leaf in tool.root.leaves]
        self.of = {leaf.path: self._valid(tool, leaf, self._known(leaf)) for tool, leaf in leaves}
        short = [(tool, leaf) for tool, leaf in leaves if self._is_short(leaf)]
        questions = [self._question(tool, leaf) for tool, leaf in short]
        for (tool, leaf), answer in zip(short, ask(questions), strict=True):
            self.of[leaf.path] = self._valid(tool, leaf, [*self.of[leaf.path], *_listed(answer, leaf)])
        self.names = self._names(leaves, ask)

    def _known(self, leaf: Parameter) -> list[Any]:
        schema = leaf.element.schema
        given = [*self._labelled[leaf.path], *listed(leaf.schema, "examples"), *listed(schema, "examples")]
        seen = [each for value in given for each in (value if isinstance(value, list) else [value])]
        return fixed_values(leaf) or self._moments(leaf, seen) or [*bounds(leaf), *seen]

    def _moments(self, leaf: Parameter, seen: list[Any]) -> list[str]:
        """Dates and times are made here, since a writer's would lie in its own past."""
        texts, form = [each for each in seen if isinstance(each, str)], leaf.element.schema.get("format")
        days = [str(self._today + timedelta(ahead)) for ahead in _DAYS_AHEAD]
        if form == "date" or (texts and all(map(DAY.fullmatch, texts))) or "YYYY-MM-DD" in leaf.description.split():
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
        rules = {key: value for key, value in leaf.element.schema.items() if key not in ("description", "title")}
        like = f" They look like {to_json(self.of[leaf.path][-3:])}." if self.of[leaf.path] else ""
        return (
            f"An app can do this: {purpose(tool)}. Make up {ENOUGH} realistic and varied values that its users might "
            f"give as the {meaning(leaf)}. Each fits {clipped(to_json(rules), 400)}.{like} "
            "Answer with only a flat JSON list."
        )

    def _names(self, leaves: list[tuple[Tool, Parameter]], ask: Ask) -> dict[str, str]:
        """Users say Lisbon for LIS. A name counts only if the writer, asked afresh, gets the code back from it."""
        codes: dict[str, tuple[Tool, Parameter]] = {}
        for tool, leaf in leaves:
            values = self.of[leaf.path]
            if len(values) > 1 and all(isinstance(value, str) and _CODE.fullmatch(value) for value in values):
                self.of[leaf.path] = values if fixed_values(leaf) else values[:MOST_NAMED]
                codes |= dict.fromkeys(values[:MOST_NAMED], (tool, leaf))
        about = {code: f"An app can do this: {purpose(tool)}." for code, (tool, _) in codes.items()}
        questions = [
            f"{about[code]} Its {meaning(leaf)} is the code {code}. What is the short, everyday name of {code}? "
            "Answer with only that name."
            for code, (_, leaf) in codes.items()
        ]
        names = {code: answer.strip(" .\n\"'") for code, answer in zip(codes, ask(questions), strict=True)}
        names = {code: name for code, name in names.items() if 0 < len(words(name)) <= 4 and code not in name}
        questions = [
            f"{about[code]} What is the {len(code)}-letter code of {name}? Answer with only that code."
            for code, name in names.items()
        ]
        answers = dict(zip(names, ask(questions), strict=True))
        return {code: name for code, name in names.items() if set(_CODE.findall(answers[code])) == {code}}


def _is_sayable(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip()) and value == value.strip() and value.isprintable() and len(value) <= LONGEST
    return isinstance(value, int | float)


def _listed(answer: str, leaf: Parameter) -> Iterator[Any]:
    """The values in a writer's list. A small one wraps each in an object, or its list is cut off."""
    for found in re.finditer(
        r'"(?:[^"\\\n]|\\.)*"(\s*:)?|-?\d+(?:\.\d+)?', answer.partition("[")[2].partition("\n`")[0]
    ):
        with suppress(ValueError, ParamlabError):
            if not found[1] and (value := JSON.decode(found[0])) != leaf.element.type:
                yield value
