"""What a headline quotes: wordings, old and new, and one real example."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from toolkit.files import Json, to_json
from toolkit.messages import is_system
from toolkit.report import tables
from toolkit.runs.design import Arm
from toolkit.schema.places import ABSENT
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis, Graded, Miss
from toolkit.scoring.gate import Gate
from toolkit.scoring.verdicts import Change
from toolkit.suite import Suite
from toolkit.words import clipped, listing

LONGEST_QUOTE = 300


class Wording(NamedTuple):
    path: str
    old: str
    new: str
    keywords: str = ""  # whatever else the edit changes

    @classmethod
    def of(cls, suite: Suite, path: str, edit: Json) -> "Wording":
        old = suite.wordings.get(path, "")
        keywords = (f"{key} = {to_json(value)}" for key, value in edit.items() if key != "description")
        return cls(path, old, edit.get("description", old) or "", "; ".join(keywords))

    @property
    def lines(self) -> list[tuple[str, str]]:
        words = [("Old:", self.old or "(none)"), ("New:", self.new or "(none)")] if self.old != self.new else []
        return [*words, ("Sets:", self.keywords)] if self.keywords else words


class Example(NamedTuple):
    heading: str
    said: tuple[str, str]  # each of these is a label and its text
    wrong: tuple[str, str]
    right: tuple[str, str]

    @property
    def lines(self) -> list[tuple[str, str]]:
        return [self.said, self.wrong, self.right]


def wordings_of(suite: Suite, arms: list[Arm], first: list[str]) -> tuple[Wording, ...]:
    """Those of the paths named come `first`. Paths that had the same words, and get the same, are listed once."""
    edits = {path: edit for arm in arms for path, edit in arm.tested(suite).changes.items()}
    alike = defaultdict(list)
    for path in dict.fromkeys([*filter(edits.__contains__, first), *edits]):
        alike[Wording.of(suite, path, edits[path])._replace(path="")].append(path)
    return tuple(wording._replace(path=listing(paths)) for wording, paths in alike.items())


def reworded(gate: Gate) -> tuple[Wording, ...]:
    then, now = gate.old.suite.wordings, gate.new.suite.wordings
    return tuple(Wording(path, then[path], new) for path, new in now.items() if then.get(path, new) != new)


def fixed(analysis: Analysis, gain: Change, hidden: Collection[str]) -> Example | None:
    """A sample that the baseline got wrong in this row, and the winner never did."""
    arm, row = gain.arm, gain.parameter
    unfixed = {miss.graded.sample.id for miss in analysis.misses[arm].get(row, [])}
    after = {each.sample.id: each for each in analysis.arms[arm] if each.grade.outcome != "error"}
    misses = _in_sight(analysis, arm._replace(variant=BASELINE), row, {*hidden, *unfixed})
    pairs = [(miss, after[miss.graded.sample.id]) for miss in misses if miss.graded.sample.id in after]
    if not pairs:
        return None
    miss, right = min(pairs, key=lambda pair: (pair[1].grade.outcome != "correct", _obscurity(pair[0])))
    scores = [score for score in right.grade.scores if score.parameter == row]
    given = _value(row, scores[0].actual) if _is_about_a_value(miss) and len(scores) == 1 else _reply(right)
    return _example(analysis, "One that it fixed", miss, "The baseline gave", (f"{arm.variant} gave", given))


def broken(gate: Gate, fall: Change, hidden: Collection[str]) -> Example | None:
    """A sample that was right in the older run."""
    analysis, then = gate.new, gate.older_trials(fall.arm)
    broke = {analysis.suite.samples[number].id for number in fall.broke}
    right = {name: each for name, each in then if name in broke and each.grade.outcome == "correct"}
    misses = [miss for miss in _in_sight(analysis, fall.arm, fall.parameter, hidden) if miss.graded.sample.id in right]
    if not misses:
        return None
    miss = min(misses, key=_obscurity)
    older = "The older run gave", _reply(right[miss.graded.sample.id])
    return _example(analysis, "One that broke", miss._replace(score=None), "This run gave", older)


def missed(analysis: Analysis, arm: Arm, row: str, hidden: Collection[str]) -> Example | None:
    if not (miss := min(_in_sight(analysis, arm, row, hidden), key=_obscurity, default=None)):
        return None
    due = _value(row, miss.score.expected) if miss.score and _is_about_a_value(miss) else tables.wanted(miss.graded)
    return _example(analysis, "One that goes wrong", miss, "The model gave", ("Expected", clipped(due, LONGEST_QUOTE)))


def _in_sight(analysis: Analysis, arm: Arm, row: str, hidden: Collection[str]) -> Iterator[Miss]:
    return (miss for miss in analysis.misses[arm].get(row, []) if miss.graded.sample.id not in hidden)


def _obscurity(miss: Miss) -> tuple[bool, bool, bool, int]:
    """The clearest example has a wrong value in a real user's only message, and is the first such."""
    sample = miss.graded.sample
    is_long = len(str(sample.messages)) > LONGEST_QUOTE
    return not _is_about_a_value(miss), sample.is_model_written, is_long, len(sample.messages)


def _is_about_a_value(miss: Miss) -> bool:
    """With several calls, one value would not say which call it is from."""
    is_value = miss.score is not None and miss.score.kind == "leaf" and miss.outcome != "not_called"
    return is_value and len(miss.graded.grade.calls) == 1


def _example(analysis: Analysis, heading: str, miss: Miss, who: str, right: tuple[str, str]) -> Example:
    graded, score = miss
    said = analysis.suite.transcript(graded.sample, analysis.looked_up(graded))
    given = _value(score.parameter, score.actual) if score and _is_about_a_value(miss) else _reply(graded)
    on = f", on {graded.trial.model}" if len(analysis.models) > 1 else ""
    source = " (a model-written sample)" if graded.sample.is_model_written else ""
    ending = said if len(said) <= LONGEST_QUOTE else f"…{said[-LONGEST_QUOTE:]}"
    is_one_turn = len(graded.sample.messages) - sum(map(is_system, graded.sample.messages)) <= 1
    label = "The user said" if is_one_turn and not graded.trial.earlier else "The conversation"
    return Example(heading + on + source, (label, ending), (who, given), right)


def _value(path: str, value: Any) -> str:
    name = path.partition(".")[2]
    return f"no {name}" if value is ABSENT else clipped(f"{name} = {to_json(value)}", LONGEST_QUOTE)


def _reply(graded: Graded) -> str:
    return clipped(tables.said(graded) or graded.grade.reason or tables.NO_CALL, LONGEST_QUOTE)
