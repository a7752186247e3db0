"""The tables of a run, as plain rows. DataFrames, CSV files and the report are all made from these."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from operator import attrgetter
from statistics import median
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.models.price import price_of
from toolkit.runs.design import Arm
from toolkit.schema.places import ABSENT
from toolkit.scoring.analysis import Analysis, Figures, Graded, Miss
from toolkit.scoring.diagnosis import kinds
from toolkit.scoring.verdicts import Change
from toolkit.suite.matchers import example

NO_CALL = "(no call)"
FIGURES = ["n", "accuracy", "low", "high", "when_given", "invented_rate", "when_called"]
_CELL = ["model", "variant", "parameter"]
_TRIAL = ["model", "variant", "sample", "repeat"]
_names = attrgetter(*_TRIAL)
_CHANGE = [*_CELL, "delta", "low", "high", "fixed", "broken", "p", "verdict", "n", "needed", "note", "groups"]
COLUMNS = {
    "trials": [*_TRIAL, "outcome", "valid", "input_tokens", "output_tokens", "seconds", "reply", "reason", "steps"],
    "scores": [*_TRIAL, "parameter", "outcome", "expected", "actual", "kind"],
    "accuracy": [*_CELL, *FIGURES],
    "comparison": _CHANGE,
    "against": [*_CHANGE, "before", "after", "broke"],
    "misses": [*_TRIAL, "parameter", "outcome", "problem", "conversation", "expected", "extracted"],
}


def columns(analysis: Analysis, table: str) -> list[str]:
    """Those of a table whose rows are about arms."""
    return [*COLUMNS[table], *analysis.design.columns]


def flat(row: Figures | Change) -> Json:
    """A row by its columns' names."""
    return row.arm._asdict() | row._asdict()


class Grid(NamedTuple):
    """One model's heat map: parameter by variant."""

    model: str
    variants: list[str]
    rows: dict[str, list[Figures | None]]

    def n(self, row: str) -> str:
        counts = sorted({cell.n for cell in self.rows[row] if cell})
        return f"{counts[0]}-{counts[-1]}" if len(counts) > 1 else str(counts[0])


def grids(analysis: Analysis) -> Iterator[Grid]:
    order = {row: place for place, row in enumerate(analysis.rows)}
    for model in dict.fromkeys(cell.arm.model for cell in analysis.accuracy):
        cells = [cell for cell in analysis.accuracy if cell.arm.model == model]
        variants = list(dict.fromkeys(cell.arm.variant for cell in cells))
        rows: dict[str, list[Figures | None]] = {}
        for cell in sorted(cells, key=lambda cell: order[cell.parameter]):
            name = cell.parameter if cell.arm.covers(cell.parameter) else f"{cell.parameter} under {cell.arm.changed}"
            rows.setdefault(name, [None] * len(variants))[variants.index(cell.arm.variant)] = cell
        yield Grid(model, variants, rows)


def said(graded: Graded) -> str:
    """A reply in one piece of text."""
    reply = graded.trial.reply
    return " ".join([reply.text, *map(str, reply.calls)]).strip()


def wanted(graded: Graded) -> str:
    sample = graded.sample
    if sample.ask:
        return f"(ask for {', '.join(sample.ask)})"
    return " ".join(map(str, sample.expect or ())) or NO_CALL


def _or_none(value: Any) -> Any:
    return None if value is ABSENT else value


def trials(analysis: Analysis) -> Iterator[Sequence[Any]]:
    for each in analysis.graded:
        grade, steps = each.grade, each.trial.steps
        read, wrote = sum(step.input_tokens for step in steps), sum(step.output_tokens for step in steps)
        spent = read, wrote, round(sum(step.seconds for step in steps), 6)
        yield *_names(each.trial), grade.outcome, grade.valid, *spent, said(each), grade.reason, len(steps)


def scores(analysis: Analysis) -> Iterator[Sequence[Any]]:
    for trial, _, grade in analysis.graded:
        names = _names(trial)
        for score in grade.scores:
            yield *names, score.parameter, score.outcome, _or_none(score.expected), _or_none(score.actual), score.kind


def miss(analysis: Analysis, arm: Arm, row: str, problem: str, found: Miss) -> Json:
    """A miss shows two values where it is about one, and otherwise the whole label and reply."""
    graded, score = found
    if score and score.kind == "leaf" and score.outcome != "not_called":
        expected, extracted = score.expected, score.actual
    else:
        expected = score.expected if score and score.kind == "leaf" else wanted(graded)
        extracted = said(graded) or graded.grade.reason
    place = arm.model, arm.variant, graded.sample.id, graded.trial.repeat, row
    conversation = analysis.suite.transcript(graded.sample, analysis.looked_up(graded))
    shown = found.outcome, problem, conversation, _or_none(expected), _or_none(extracted)
    return dict(zip(COLUMNS["misses"], (*place, *shown), strict=True))


def misses(analysis: Analysis, rows: list[str], variant: str | None) -> Iterator[Json]:
    cells = {(cell.arm, cell.parameter) for cell in analysis.accuracy}
    for arm, by_row in analysis.misses.items():
        for row in rows:
            if row in by_row and (arm, row) in cells and variant in (None, arm.variant):
                for problem, found in kinds(by_row[row]).items():
                    yield from (miss(analysis, arm, row, problem, each) for each in found)


def usage(analysis: Analysis) -> Iterator[Json]:
    prices = {model["label"]: price_of(model) for model in analysis.record.models}
    for pool, graded in analysis.pools.items():
        replies = [reply for each in graded for reply in each.trial.steps if not reply.error]
        validity = [each.grade.valid for each in graded if each.grade.valid is not None]
        read, wrote = sum(reply.input_tokens for reply in replies), sum(reply.output_tokens for reply in replies)
        price = prices[pool.model]
        yield {
            **pool.labels,
            "trials": len(graded),
            "errors": sum(each.grade.outcome == "error" and not analysis.is_unanswered(each) for each in graded),
            "malformed": sum(each.grade.outcome == "malformed" for each in graded),
            "valid_rate": sum(validity) / len(validity) if validity else None,
            "input_tokens": read,
            "output_tokens": wrote,
            "cost": sum(map(price.of, replies)) if price else None,
            "median_seconds": median(reply.seconds for reply in replies) if replies else None,
        }


def confusion(analysis: Analysis) -> Iterator[Json]:
    """How often each tool was called where each was expected."""
    for pool, graded in analysis.pools.items():
        scored = (each for each in graded if not each.sample.is_draft and each.grade.outcome != "error")
        for (expected, called), count in Counter(pair for each in scored for pair in _tool_pairs(each)).items():
            yield {**pool.labels, "expected": expected, "called": called, "count": count}


def _tool_pairs(graded: Graded) -> list[tuple[str, str]]:
    """Each tool expected, with the tool called in its place."""
    expected, called = ([call.tool for call in calls or ()] for calls in (graded.sample.expect, graded.grade.calls))
    if expected and expected == called:  # the usual case, and much quicker
        return [(tool, tool) for tool in expected]
    nothing = "(malformed)" if graded.grade.outcome == "malformed" else NO_CALL
    due, made = Counter(expected), Counter(called)
    pairs = [(tool, tool) for tool in (due & made).elements()]
    for missed, extra in zip_longest(sorted((due - made).elements()), sorted((made - due).elements())):
        pairs.append((missed or NO_CALL, extra or nothing))
    return pairs or [(NO_CALL, nothing)]


def disagreements(analysis: Analysis) -> Iterator[Json]:
    """The samples, drafts among them, that not every variant and model answered alike."""
    answers: dict[str, dict[str, list[Graded]]] = defaultdict(lambda: defaultdict(list))
    for each in analysis.graded:
        if each.grade.outcome != "error":
            answers[each.sample.id][each.grade.reason or _calls_loosely(each)].append(each)
    for by_answer in answers.values():
        if len(by_answer) == 1:
            continue
        for alike in by_answer.values():
            sample = alike[0].sample
            yield {
                "sample": sample.id,
                "draft": sample.is_draft,
                "conversation": analysis.suite.transcript(sample),
                "reply": said(alike[0]),
                "variants": ", ".join(dict.fromkeys(each.trial.variant for each in alike)),
            }


def _calls_loosely(graded: Graded) -> str:
    """A reply's calls, apart from order, case and nulls."""
    calls = []
    for tool, arguments in graded.grade.calls:
        calls.append(repr((tool, sorted((name, value) for name, value in arguments.items() if value is not None))))
    return repr(sorted(calls)).casefold()


def previews(analysis: Analysis) -> Iterator[Json]:
    available = analysis.suite.recorded.previews
    for trial, _, grade in analysis.graded:
        for call in grade.calls:
            if available.covers(call.tool):
                names = dict(zip(_TRIAL, _names(trial), strict=True))
                yield {**names, "tool": call.tool, **available.of(call.tool, call.arguments)}


def retrieval(analysis: Analysis) -> Iterator[Json]:
    """How often the model's arguments find the same documents as the expected ones."""
    suite = analysis.suite
    if "search" not in suite.settings:
        return
    known: dict[str, frozenset[str] | None] = {}

    def documents(calls: Sequence[tuple[str, Json]]) -> frozenset[str] | None:
        if (key := repr(calls)) not in known:
            found = [suite.previews.found(tool, arguments) for tool, arguments in calls]
            searches = [ids for ids in found if ids is not None]
            known[key] = frozenset().union(*searches) if searches else None
        return known[key]

    for arm, graded in analysis.arms.items():
        agreed = defaultdict(list)
        for _, sample, grade in graded:
            expected = documents([(tool, example(arguments)) for tool, arguments in sample.expect or ()])
            if expected is not None and grade.outcome != "error":
                # Where a label allows several values, a correct call is one of them.
                is_right = grade.outcome == "correct" and not suite.presence_only
                agreed[sample.id].append(is_right or documents(grade.calls) == expected)
        if shares := [sum(each) / len(each) for each in agreed.values()]:
            yield {**arm.labels, "n": len(shares), "same_documents": sum(shares) / len(shares)}
