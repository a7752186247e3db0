"""The tables of a run, as plain rows. DataFrames and CSV files are both made from these."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from statistics import median
from typing import Any

from toolkit.files import Json, to_json
from toolkit.models.prices import price_of
from toolkit.scoring.analysis import ALL_MIXES, Analysis, Arm, Graded, Miss
from toolkit.scoring.diagnosis import kinds
from toolkit.scoring.gate import Gate
from toolkit.scoring.leaves import ABSENT

NO_CALL = "(no call)"
TRIAL = ["model", "variant", "sample", "repeat"]
_CHANGE = [*TRIAL[:2], "parameter", "delta", "low", "high", "fixed", "broken", "p", "verdict", "n", "needed", "note"]
COLUMNS = {
    "trials": [*TRIAL, "outcome", "valid", "input_tokens", "output_tokens", "seconds", "reply", "reason"],
    "scores": [*TRIAL, "parameter", "outcome", "expected", "actual", "kind"],
    "accuracy": [*TRIAL[:2], "parameter", "n", "accuracy", "low", "high", "when_given", "invented_rate", "when_called"],
    "comparison": [*_CHANGE, "groups"],
    "against": [*_CHANGE, "groups", "before", "after", "broke"],
    "misses": [*TRIAL, "parameter", "outcome", "problem", "conversation", "expected", "extracted"],
}


def columns(analysis: Analysis, table: str) -> list[str]:
    """In a sweep, a row also names the path whose wording it tests."""
    return [*COLUMNS[table], *(["changed"] if analysis.record.mixes else [])]


def against(gate: Gate, *, redact: bool = False) -> list[Json]:
    """The comparison with an older run. `broke` has the ids of the samples that did, or under `redact` their places."""
    samples = gate.new.suite.samples
    return [
        cell | {"broke": [f"#{number + 1}" if redact else samples[number].id for number in cell["broke"]]}
        for cell in gate.cells
    ]


def said(graded: Graded) -> str:
    """A reply in one piece of text."""
    reply = graded.trial.reply
    calls = [f"{tool}({given if isinstance(given, str) else to_json(given)})" for tool, given in reply.calls]
    return " ".join([reply.text, *calls]).strip()


def wanted(graded: Graded) -> str:
    sample = graded.sample
    calls = " ".join(f"{tool}({to_json(arguments)})" for tool, arguments in sample.expect or ())
    return f"(ask for {', '.join(sample.ask)})" if sample.ask else calls or NO_CALL


def trials(analysis: Analysis) -> Iterator[tuple[Any, ...]]:
    for each in analysis.graded:
        trial, grade, reply = each.trial, each.grade, each.trial.reply
        spent = reply.input_tokens, reply.output_tokens, reply.seconds
        yield *trial[:4], grade.outcome, grade.valid, *spent, said(each), grade.reason


def scores(analysis: Analysis) -> Iterator[tuple[Any, ...]]:
    for trial, _, grade in analysis.graded:
        key = trial[:4]
        for parameter, outcome, expected, actual, _, kind in grade.scores:
            yield *key, parameter, outcome, _or_none(expected), _or_none(actual), kind


def _or_none(value: Any) -> Any:
    return None if value is ABSENT else value


def miss(analysis: Analysis, arm: Arm, row: str, problem: str, found: Miss) -> Json:
    graded, score = found
    is_about_value = score is not None and score.kind == "leaf"
    has_value = score is not None and is_about_value and score.outcome != "not_called"
    expected = score.expected if score and is_about_value else wanted(graded)
    extracted = score.actual if score and has_value else said(graded) or graded.grade.reason
    return {
        **dict(zip(TRIAL, graded.trial, strict=False)),
        "variant": arm.variant,
        "parameter": row,
        "outcome": found.outcome,
        "problem": problem,
        "conversation": analysis.suite.transcript(graded.sample),
        "expected": _or_none(expected),
        "extracted": _or_none(extracted),
    }


def misses(analysis: Analysis, rows: list[str], variant: str | None) -> Iterator[Json]:
    for arm, missed in analysis.misses.items():
        own = [row for row in rows if row in analysis.own_rows(arm)] if arm.changed else rows
        for row in (row for row in own if row in missed and variant in (None, arm.variant)):
            for problem, found in kinds(missed[row]).items():
                yield from (miss(analysis, arm, row, problem, each) for each in found)


def usage(analysis: Analysis) -> Iterator[Json]:
    prices = {m["label"]: price_of(m["name"], m.get("endpoint", "")) for m in analysis.record.models}
    groups = defaultdict(list)
    for each in analysis.graded:
        groups[each.trial.model, ALL_MIXES if analysis.record.mixes else each.trial.variant].append(each)
    for (model, variant), graded in groups.items():
        replies = [each.trial.reply for each in graded if not each.trial.reply.error]
        validity = [each.grade.valid for each in graded if each.grade.valid is not None]
        tokens = sum(reply.input_tokens for reply in replies), sum(reply.output_tokens for reply in replies)
        yield {
            "model": model,
            "variant": variant,
            "trials": len(graded),
            "errors": len(graded) - len(replies),
            "malformed": sum(each.grade.outcome == "malformed" for each in graded),
            "valid_rate": sum(validity) / len(validity) if validity else None,
            "input_tokens": tokens[0],
            "output_tokens": tokens[1],
            "cost": price.of(*tokens) if (price := prices[model]) else None,
            "median_seconds": median(reply.seconds for reply in replies) if replies else None,
        }


def confusion(analysis: Analysis) -> Iterator[Json]:
    """How often each tool was called where each was expected."""
    counts: Counter[tuple[str, ...]] = Counter()
    for trial, sample, grade in analysis.graded:
        if not sample.is_draft and grade.outcome != "error":
            expected, called = (Counter(call.tool for call in calls or ()) for calls in (sample.expect, grade.calls))
            nothing = "(malformed)" if grade.outcome == "malformed" else NO_CALL
            pairs = [(tool, tool) for tool in (expected & called).elements()]
            pairs += zip_longest(sorted((expected - called).elements()), sorted((called - expected).elements()))
            variant = ALL_MIXES if analysis.record.mixes else trial.variant
            counts.update(
                (trial.model, variant, one or NO_CALL, other or nothing) for one, other in pairs or [("", "")]
            )
    for key, count in counts.items():
        yield {**dict(zip(("model", "variant", "expected", "called"), key, strict=True)), "count": count}


def disagreements(analysis: Analysis) -> Iterator[Json]:
    """The samples, drafts among them, that not every variant and model answered alike."""
    answers: dict[str, dict[str, list[Graded]]] = defaultdict(lambda: defaultdict(list))
    for each in analysis.graded:
        if each.grade.outcome != "error":
            calls = sorted(
                repr((call.tool, sorted((k, v) for k, v in call.arguments.items() if v is not None)))
                for call in each.grade.calls
            )
            answers[each.sample.id][each.grade.reason or repr(calls).casefold()].append(each)
    for groups in (groups for groups in answers.values() if len(groups) > 1):
        for group in groups.values():
            sample = group[0].sample
            yield {
                "sample": sample.id,
                "draft": sample.is_draft,
                "conversation": analysis.suite.transcript(sample),
                "reply": said(group[0]),
                "variants": ", ".join(dict.fromkeys(each.trial.variant for each in group)),
            }
