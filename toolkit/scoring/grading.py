"""The outcome of one trial, with a score for each parameter."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from toolkit.models.exchange import Reply
from toolkit.schema.offer import Offer, Restored
from toolkit.schema.tool import find
from toolkit.schema.validation import Validator, rules_of
from toolkit.scoring.leaves import ABSENT, Marks, Ruler, right
from toolkit.scoring.reading import Malformed, usable_calls
from toolkit.suite import Expected, Sample, Suite
from toolkit.suite.matchers import best_pairs


class Score(NamedTuple):
    parameter: str
    outcome: str
    expected: Any
    actual: Any
    called_for: bool = False  # the sample calls for a value other than the default
    kind: str = "leaf"  # or "asked", "unknown" (to the schema sent) or "added" (by the variant)


class Grade(NamedTuple):
    outcome: str
    scores: tuple[Score, ...] = ()
    calls: tuple[Restored, ...] = ()
    valid: bool | None = None  # against the schema that was sent, where there was a call
    reason: str = ""  # for an error or a malformed reply

    @property
    def as_label(self) -> tuple[Expected, ...]:
        return tuple(Expected(call.tool, call.arguments) for call in self.calls)

    @property
    def has_right_tools(self) -> bool:
        return self.outcome in ("correct", "wrong_arguments")


class Grader:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._rulers: dict[str, Ruler] = {}
        self._validators: dict[int, Validator] = {}
        self._by_rules: dict[str, Validator] = {}
        self._unanswered: dict[str, list[Marks]] = {}
        self._known: dict[tuple[str, str, bool | None], Grade] = {}

    def grade(self, sample: Sample, offer: Offer, reply: Reply) -> Grade:
        if reply.error:
            return Grade("error", reason=reply.error)
        try:
            sent = usable_calls(reply, offer)
        except Malformed as reason:
            scores = tuple(self._asked(sample, None) if sample.ask else self._expected(sample, []))
            return Grade("malformed", scores, valid=False, reason=str(reason))
        calls = [offer.restore(*call) for call in sent]
        valid = all(self._is_valid(offer, *call) for call in sent) if sent else None
        if sample.is_draft:
            return Grade("unlabelled", (), tuple(calls), valid)
        if (key := (sample.id, repr(calls), valid)) not in self._known:  # variants and repeats mostly agree
            scores = tuple(self._asked(sample, calls) if sample.ask else self._expected(sample, calls))
            self._known[key] = Grade(_outcome(sample, calls, scores), scores, tuple(calls), valid)
        return self._known[key]

    def _is_valid(self, offer: Offer, name: str, arguments: Any) -> bool:
        if not (tool := offer.sent.get(name)):
            return False
        if id(tool) not in self._validators:
            # Variants that differ only in their wording share a validator, and so its memory.
            self._validators[id(tool)] = self._by_rules.setdefault(rules_of(tool), Validator(tool))
        return not self._validators[id(tool)].violations(arguments)

    def _ruler(self, tool: str) -> Ruler:
        if tool not in self._rulers:
            self._rulers[tool] = Ruler(self._suite.key.validator(tool), self._suite.presence_only)
        return self._rulers[tool]

    def _asked(self, sample: Sample, calls: list[Restored] | None) -> Iterator[Score]:
        for tool, parameter in (find(self._suite.tools, path) for path in sample.ask):
            values = [
                value for call in calls or () if call.tool == tool.name for value in _at(call.arguments, parameter.keys)
            ]
            outcome = "not_called" if calls is None else "invented" if values else "missing" if calls else "correct"
            yield Score(parameter.path, outcome, ABSENT, values[0] if values else ABSENT, kind="asked")

    def _expected(self, sample: Sample, calls: list[Restored]) -> Iterator[Score]:
        expected = sample.expect or ()
        if sample.id not in self._unanswered:
            self._unanswered[sample.id] = [self._ruler(tool).marks(arguments, {}) for tool, arguments in expected]
        answers = self._paired(sample, calls)
        for index, unanswered in enumerate(self._unanswered[sample.id]):
            marks, call = answers.get(index, (None, None))
            for path, blank in unanswered.items():
                mark = marks[path] if marks else ("not_called", blank.expected, ABSENT)
                yield Score(path, *mark, blank.outcome != "correct")
            if call:
                for path, value in call.unknown.items():
                    yield Score(path, "invented", ABSENT, value, kind="unknown")
                for path, value in call.added.items():
                    yield Score(path, "not_scored", ABSENT, value, kind="added")

    def _paired(self, sample: Sample, calls: list[Restored]) -> dict[int, tuple[Marks, Restored]]:
        """For each expected call, the call of the same tool that answers it, by optimal assignment."""
        expected, answers = sample.expect or (), {}
        for tool in {call.tool for call in expected}:
            indexes = [index for index, call in enumerate(expected) if call.tool == tool]
            made = [call for call in calls if call.tool == tool]
            if indexes[1:] or made[1:]:  # so that a tie is broken the same way whatever the order of the calls
                indexes.sort(key=lambda index: repr(expected[index]))
                made.sort(key=repr)
            ruler = self._ruler(tool)
            marks = [[ruler.marks(expected[index].arguments, call.arguments) for call in made] for index in indexes]
            for row, column in best_pairs([list(map(right, each)) for each in marks]):
                answers[indexes[row]] = marks[row][column], made[column]
        return answers


def _outcome(sample: Sample, calls: list[Restored], scores: tuple[Score, ...]) -> str:
    if not sample.expect:
        return "unwanted_call" if calls else "correct"
    if not calls:
        return "no_call"
    if sorted(call.tool for call in calls) != sorted(call.tool for call in sample.expect):
        return "wrong_calls"
    return "correct" if all(score.outcome in ("correct", "not_scored") for score in scores) else "wrong_arguments"


def _at(value: Any, keys: tuple[str, ...]) -> list[Any]:
    if not keys:
        return [] if value is None else [value]
    if isinstance(value, list):
        return [found for each in value for found in _at(each, keys)]
    return _at(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
