"""Choosing each draft's label before its words, so that the labels cover what the suite does not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from toolkit.drafting.speech import DAY
from toolkit.drafting.values import fixed_values
from toolkit.files import Json
from toolkit.schema.tool import Parameter, Tool, needed_when
from toolkit.suite import Suite
from toolkit.words import gist

PLAIN, ASK, NO_CALL, CORRECTION, NEAR_MISS = "plain", "ask", "no-call", "correction", "near-miss"
KINDS = (PLAIN, PLAIN, ASK, PLAIN, CORRECTION, PLAIN, NEAR_MISS, PLAIN, NO_CALL, PLAIN)  # they take turns

CANDIDATES = 30  # the one that covers most is kept
USUAL_OPTIONS = 2  # optional parameters in one message

_LEFT_OUT = "left out"
Feature = tuple[str, str]  # a parameter's path, and something that a label can try of it


class Answer(NamedTuple):
    kind: str
    tool: Tool
    arguments: Json  # those that the first message gives
    withheld: Parameter | None = None  # a required one that it leaves out
    corrected: tuple[Parameter, Any] | None = None  # the value that the user then changes to
    rival: Tool | None = None  # a like tool, which the user mentions and does not want


def given(parameter: Parameter, value: Any) -> Iterator[tuple[Parameter, Any]]:
    """Each leaf in these arguments, with its value. Under a list of objects, a leaf may come several times."""
    if not parameter.children:
        if parameter.keys:
            yield parameter, value
        return
    for each in value if isinstance(value, list) else [value]:
        for name, child in parameter.children.items():
            if isinstance(each, dict) and name in each:
                yield from given(child, each[name])


def _features(tool: Tool, arguments: Json) -> list[Feature]:
    found = list(given(tool.root, arguments))
    paths = {leaf.path for leaf, _ in found}
    features = [(leaf.path, _LEFT_OUT) for leaf in tool.root.leaves if leaf.path not in paths]
    for leaf, value in found:
        if isinstance(value, list):
            features.append((leaf.path, "several" if len(value) > 1 else "one"))
        features += [(leaf.path, repr(each)) for each in (value if isinstance(value, list) else [value])]
    return features


class Chooser:
    """`wanted` has the paths of optional parameters that every answer is to give."""

    def __init__(self, suite: Suite, values: dict[str, list[Any]], wanted: Collection[str], random: Random) -> None:
        self._suite, self._values, self._wanted, self._random = suite, values, wanted, random
        self._tried: Counter[Feature] = Counter()
        self._calls: Counter[str] = Counter()
        for sample in suite.samples:
            self._tried.update((path, ASK) for path in sample.ask)
            for call in () if sample.skip else sample.expect or sample.proposed or ():
                if tool := suite.tools_by_name.get(call.tool):
                    self._tried.update(_features(tool, call.arguments))
                    self._calls[tool.name] += 1

    def can_fill(self, tool: Tool) -> bool:
        return any(self._candidates(tool, CANDIDATES * 5)) or self._is_valid(tool, {})

    def answer(self, number: int, tools: Sequence[Tool]) -> Answer:
        """The next answer, for whichever of these tools has fewest. A kind that the tool cannot have is plain."""
        kind = PLAIN if self._wanted else KINDS[number % len(KINDS)]
        if kind == NO_CALL:
            return Answer(kind, self._random.choice(tools), {})
        tool = min(tools, key=lambda tool: self._calls[tool.name] / (2 + len(tool.root.leaves)))
        self._calls[tool.name] += 1
        candidates = list(self._candidates(tool, CANDIDATES)) or list(self._candidates(tool, CANDIDATES * 20)) or [{}]
        if kind == ASK and (asking := self._asking(tool, min(candidates, key=len))):
            return asking
        arguments = max(candidates, key=lambda each: self._gain(tool, each))
        self._tried.update(_features(tool, arguments))
        if kind == CORRECTION and (correcting := self._correcting(tool, arguments)):
            return correcting
        if kind == NEAR_MISS and (rival := self._rival(tool)):
            return Answer(kind, tool, arguments, rival=rival)
        return Answer(PLAIN, tool, arguments)

    def _gain(self, tool: Tool, arguments: Json) -> float:
        """The mean for each parameter, so that no value wins only by being longer."""
        by_path: dict[str, list[float]] = defaultdict(list)
        for path, feature in _features(tool, arguments):
            # Leaving a parameter out is as usual as giving it, with whatever value.
            share = len(self._values.get(path, ())) / 2 if feature == _LEFT_OUT else 1
            by_path[path].append(1 / (1 + self._tried[path, feature] / max(1, share)))
        return sum(map(fmean, by_path.values()))

    def _asking(self, tool: Tool, arguments: Json) -> Answer | None:
        """A choice, such as a ticket's priority, may rightly be inferred, and so may the words of a title."""
        needed = [
            child
            for child in tool.root.children.values()
            if child.required and not (child.children or fixed_values(child) or child.path in self._suite.presence_only)
        ]
        needed = [each for each in needed if not self._is_in_prompt(each) and "default" not in each.schema]
        if sum(isinstance(each, str) and bool(DAY.match(each)) for each in arguments.values()) > 1:
            needed = [each for each in needed if not DAY.match(str(arguments[each.name]))]  # one could be either
        if compound := [name for name, value in arguments.items() if "/" in str(value)]:
            needed = [each for each in needed if [each.name] == compound]  # `octocat/hello` gives its owner away
        if not needed:
            return None
        withheld = min(needed, key=lambda each: self._tried[each.path, ASK])
        self._tried[withheld.path, ASK] += 1
        return Answer(ASK, tool, {name: each for name, each in arguments.items() if name != withheld.name}, withheld)

    def _is_in_prompt(self, leaf: Parameter) -> bool:
        """Whether the system prompt may give its value, or say how to get it."""
        return bool(self._suite.prompt) or gist(leaf.name) <= gist(self._suite.settings.get("system", ""))

    def _correcting(self, tool: Tool, arguments: Json) -> Answer | None:
        for name in self._random.sample(list(arguments), len(arguments)):
            leaf, final = tool.root.children[name], arguments[name]
            for first in [] if isinstance(final, bool | list | dict) else self._shuffled(leaf):
                mistaken = arguments | {name: first}
                if first not in arguments.values() and self._is_valid(tool, mistaken):
                    return Answer(CORRECTION, tool, mistaken, corrected=(leaf, final))
        return None

    def _rival(self, tool: Tool) -> Tool | None:
        name, about = gist(tool.name), gist(f"{tool.name} {tool.description[:200]}")
        rival, best = None, 0
        for other in self._suite.tools:
            other_name = gist(other.name)
            likeness = len(about & gist(f"{other.name} {other.description[:200]}")) + 2 * len(name & other_name)
            if other_name - name and likeness > best:
                rival, best = other, likeness
        return rival

    def _candidates(self, tool: Tool, tries: int) -> Iterator[Json]:
        made = (_in_time_order(self._object(tool.root, [])) for _ in range(tries))
        return (each for each in made if self._is_valid(tool, each))

    def _is_valid(self, tool: Tool, arguments: Json) -> bool:
        return self._suite.answer_key.roots[tool.name].accepts(arguments) and _keeps_to_conditions(tool, arguments)

    def _object(self, parameter: Parameter, used: list[Any]) -> Json:
        optional = [name for name, child in parameter.children.items() if not child.required]
        most = USUAL_OPTIONS if self._random.random() < 0.8 else len(optional)  # a condition may need more
        chosen = self._random.sample(optional, self._random.randint(0, min(most, len(optional))))
        values = {
            name: self._value(child, used)
            for name, child in parameter.children.items()
            if child.required or name in chosen or any(each.path in self._wanted for each in child.walk())
        }
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, parameter: Parameter, used: list[Any]) -> Any:
        """None if there is none to give."""
        if not parameter.item:
            return self._one(parameter, used)
        fewest = max(1, parameter.schema.get("minItems", 1))
        items = (self._one(parameter, used) for _ in range(min(10, fewest + self._random.randint(0, 1))))
        return [each for each in items if each is not None] or None

    def _one(self, parameter: Parameter, used: list[Any]) -> Any:
        if parameter.children:
            return self._object(parameter, used) or None
        if parameter.element.type == "boolean":
            return self._random.choice(self._values[parameter.path] or [None])
        value = next((each for each in self._shuffled(parameter) if not _overlaps(each, used)), None)
        used.append(value)
        return value

    def _shuffled(self, leaf: Parameter) -> list[Any]:
        return self._random.sample(self._values[leaf.path], len(self._values[leaf.path]))


def _overlaps(value: Any, others: list[Any]) -> bool:
    """Whether one is a part of another, so that a message could give one and pass for giving both."""
    own = set(str(value).casefold().split("/"))
    return any(not own.isdisjoint(str(other).casefold().split("/")) for other in others)


def _keeps_to_conditions(tool: Tool, arguments: Json) -> bool:
    """The schema allows a parameter where its condition does not hold, but no user would give it there."""
    for name in arguments:
        conditions = needed_when(tool, tool.root.children[name])
        if conditions and not any(all(arguments.get(key) in each[key] for key in each) for each in conditions):
            return False
    return True


def _in_time_order(arguments: Json) -> Json:
    """A schema has its start before its end, and a model would rightly question the reverse."""
    names = [name for name, value in arguments.items() if isinstance(value, str) and DAY.match(value)]
    if len({len(arguments[name]) for name in names}) > 1:
        return arguments
    names.sort(key=lambda name: bool(gist(name) & {"end", "until", "return", "befor", "out", "off"}))
    return arguments | dict(zip(names, sorted(arguments[name] for name in names), strict=True))
