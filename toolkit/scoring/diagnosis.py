"""What goes wrong with a parameter, in plain words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from toolkit.files import Json, is_number, to_json
from toolkit.runs.replies import MOST_STEPS
from toolkit.schema.places import ABSENT
from toolkit.scoring.analysis import Analysis, Graded, Miss
from toolkit.scoring.comparison import matches
from toolkit.scoring.grading import Score
from toolkit.words import folded, gist

_PLAIN = {
    "not_called": "The tool was not called",
    "no_call": "It replied in words, where a call was wanted",
    "unwanted_call": "It made a call, where none was wanted",
    "wrong_calls": "It called other tools, or too many or too few",
    "wrong_arguments": "Some argument was wrong",
    "malformed": "The reply was malformed",
    "missing": "Left out, although the user gave it",
    "invented": "Invented, where the user gave none",
    "invalid": "A value that the schema forbids",
    "wrong_value": "Another value",
}
HABIT = 3  # the same wrong value, in place of this many others
_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")


def shown(value: Any) -> str:
    return "" if value is ABSENT else to_json(value)


def kinds(misses: list[Miss], *, hide_values: bool = False) -> dict[str, list[Miss]]:
    """One cell's misses, grouped by what went wrong, the most common first."""
    habits, detours = _habits(misses), unanswered_tools(miss.graded for miss in misses)
    grouped = defaultdict(list)
    for miss in misses:
        tool = next((tool for tool in called_instead(miss.graded) if tool in detours), None)
        kind = f"It keeps calling {no_result(tool)}" if tool else _particular_kind(miss)
        if not kind and miss.score and repr(miss.score.actual) in habits:
            value = "(redacted)" if hide_values else shown(miss.score.actual)[:60]
            if miss.outcome == "invented":
                kind = f"{_PLAIN['invented']}: {value} again and again"
            else:
                kind = f"The same wrong value again and again: {value}"
        grouped[kind or _PLAIN[miss.outcome]].append(miss)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))


def unanswered_tools(trials: Iterable[Graded]) -> list[str]:
    """The tools with no result that several samples called in place of the expected ones, the commonest first."""
    calls = dict.fromkeys((tool, each.sample.id) for each in trials for tool in called_instead(each))
    return [tool for tool, count in Counter(tool for tool, _ in calls).most_common() if count >= HABIT]


def called_instead(graded: Graded) -> list[str]:
    """The tools of a reply that may be a lookup with no result: it is valid, and calls nothing that is expected."""
    _, sample, grade = graded
    if grade.outcome != "wrong_calls" or grade.is_stuck or not grade.valid:
        return []
    called = [call.tool for call in grade.calls]
    return [] if any(call.tool in called for call in sample.expect or ()) else called


def no_result(tool: str) -> str:
    return f"{tool}, which has no result. If that is a lookup on the way, add {tool} under `results` in suite.yaml"


def _habits(misses: list[Miss]) -> set[str]:
    """The values, by their repr, that are given in place of several others or invented in several samples."""
    occasions = defaultdict(set)
    for graded, score in misses:
        if score and score.outcome == "invented":
            occasions[repr(score.actual)].add(graded.sample.id)
        elif score and score.outcome in ("wrong_value", "invalid"):
            occasions[repr(score.actual)].add(repr(score.expected))
    return {value for value, found in occasions.items() if len(found) >= HABIT}


def _particular_kind(miss: Miss) -> str | None:
    """What went wrong, where one miss tells more than its outcome does."""
    score, grade = miss.score, miss.graded.grade
    if grade.is_stuck:
        return f"It was still looking things up after {MOST_STEPS} steps"
    if score and score.kind == "asked" and score.outcome == "invented":
        return "It guessed instead of asking"
    if score and score.kind == "asked" and score.outcome != "not_called":
        return "It called without the value, instead of asking"
    if grade.outcome == "malformed":
        return _PLAIN["malformed"]
    if not score and grade.outcome == "wrong_arguments" and any(each.kind == "call" for each in grade.scores):
        return "The arguments together break a rule of the schema"
    if optional := asked_needlessly(miss.graded):
        return f"It asked for the optional {optional[0]}, instead of calling"
    if score and score.outcome == "invalid" and score.actual is None:
        return "A null, which the schema forbids"
    if score and score.outcome in ("wrong_value", "invalid"):
        return _confusion(score, grade.scores)
    return None


def asks_for(graded: Graded, name: str) -> bool:
    """Whether the reply is a question, in place of a call, that has the words of a parameter's name."""
    reply, wanted = graded.trial.reply.text, gist(name)
    return graded.grade.outcome == "no_call" and "?" in reply and bool(wanted) and wanted <= gist(reply)


def asked_needlessly(graded: Graded) -> list[str]:
    """The parameters that the reply asks for, although the call needs no value for them."""
    if graded.grade.outcome != "no_call":
        return []
    names = (score.parameter.rpartition(".")[2] for score in graded.grade.scores if not score.called_for)
    return [name for name in names if asks_for(graded, name)]


def _confusion(score: Score, others: tuple[Score, ...]) -> str | None:
    expected, actual = score.expected, score.actual
    if expected is ABSENT or actual is ABSENT:
        return None
    for other in others:
        # The name of any other kind of score may come from the sample.
        if other.kind != "leaf" or other.outcome == "correct" or other.parameter == score.parameter:
            continue
        has_both = other.expected is not ABSENT and other.actual is not ABSENT
        if has_both and matches(expected, other.actual) and matches(other.expected, actual):
            return f"Swapped with {other.parameter}"
    if isinstance(expected, list) and matches({"$unordered": expected}, actual):
        return "The right items, in another order"
    if actual == [expected] or [actual] == expected:
        return "The right value, but a list where one value is wanted, or the reverse"
    if type(expected) is not type(actual) and folded(str(expected)) == folded(str(actual)):
        return "The right value, as another type"
    if isinstance(expected, str) and isinstance(actual, str):
        return _misspelling(expected, actual)
    if not (expected and is_number(expected) and is_number(actual)):
        return None
    is_tenfold = any(expected * factor == actual or actual * factor == expected for factor in (10, 100, 1000))
    return "Off by a power of ten" if is_tenfold else None


@lru_cache(maxsize=10_000)
def _misspelling(expected: str, actual: str) -> str | None:
    if _ISO.match(expected):
        noun = "date" if expected[4] == "-" else "time"
        if _same_moment(expected, actual[:60]):
            return f"The right {noun}, in another format"
        return f"Another {noun}" if _ISO.match(actual) else f"Not a {noun} in the expected format"
    if re.sub(r"\W|_", "", folded(expected)) == re.sub(r"\W|_", "", folded(actual)):
        return "The right value, in another case or punctuation"
    if folded(expected) in folded(actual) and not expected.isupper():
        return "The right value, with extra words"
    if len(actual) > 2 and folded(actual) in folded(expected):
        return "Only part of the value"
    return "A name, where a code is wanted" if re.fullmatch(r"[A-Z]{2,5}", expected) and not actual.isupper() else None


def _same_moment(expected: str, actual: str) -> bool:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        wanted = parser.parse(expected, default=datetime(2000, 1, 1), ignoretz=True)
        read = partial(parser.parse, actual, default=datetime(wanted.year, 1, 1), ignoretz=True)
        return read(dayfirst=False) == wanted or read(dayfirst=True) == wanted
    return False


def diagnosis(analysis: Analysis) -> Iterator[Json]:
    """A row for each kind of miss in each cell of the table, with its count and an example."""
    for cell in analysis.accuracy:
        arm, row = cell.arm, cell.parameter
        for problem, misses in kinds(analysis.misses[arm].get(row, [])).items():
            graded, score = misses[0]
            yield {
                **arm.labels,
                "parameter": row,
                "problem": problem,
                "count": len(misses),
                "sample": graded.sample.id,
                "expected": shown(score.expected) if score else "",
                "extracted": shown(score.actual) if score else "",
            }


def suspect_labels(analysis: Analysis) -> Iterator[Json]:
    """Labels that may be at fault: every variant and model gave the same other value."""
    if len(analysis.arms) == 1:
        return
    trials = Counter(each.sample.id for each in analysis.graded if each.grade.outcome != "error")
    agreeing = defaultdict(set)
    for trial, sample, grade in analysis.graded:
        if grade.outcome != "wrong_arguments":
            continue
        for score in grade.scores:
            if score.kind == "leaf" and score.outcome in ("wrong_value", "invented"):
                answer = sample.id, score.parameter, shown(score.expected), shown(score.actual)
                agreeing[answer].add((trial.model, trial.variant, trial.repeat))
    for (sample_id, parameter, expected, extracted), found in agreeing.items():
        sides = {(model, variant) for model, variant, _ in found}
        if len(found) == trials[sample_id] and len(sides) > 1:
            yield {"sample": sample_id, "parameter": parameter, "expected": expected, "extracted": extracted}
