"""What a reader should know beside the figures."""

from collections.abc import Iterator
from datetime import datetime

from toolkit.models.local.catalog import CATALOG
from toolkit.runs.design import ALL_MIXES, losses, partly_sent
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.gate import Gate
from toolkit.scoring.statistics import HELD_BACK, RIGHT_TOOL, WHOLE_CALL
from toolkit.words import counted, listing

MOST_LOSSES = 12
_MEANINGS = {
    RIGHT_TOOL: "it called the right tools, or rightly none.",
    WHOLE_CALL: "every argument was right too.",
    HELD_BACK: "it did not guess a value that the user had not given.",
    ALL_MIXES: "all the sweep's calls together, whichever wordings each had.",
}


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def points(delta: float) -> str:
    return f"{round(delta * 100):+d}"


def shortfall(analysis: Analysis) -> str:
    """How many trials have no reply. One that a stop kept from being answered did not fail."""
    total, failed = counted(len(analysis.graded), "trial"), analysis.errors - analysis.unanswered
    if not analysis.unanswered:
        return f"{failed:,} of {total} ended in error."
    others = f" Another {failed:,} ended in error." if failed else ""
    return f"The run left {analysis.unanswered:,} of {total} still to do.{others}"


def legend(analysis: Analysis) -> dict[str, str]:
    """The meaning of each name in brackets that the heat map has."""
    names = {*analysis.rows, *(cell.arm.variant for cell in analysis.accuracy)}
    return {name: meaning for name, meaning in _MEANINGS.items() if name in names}


def notes(analysis: Analysis, gate: Gate | None) -> Iterator[str]:
    if gate:
        yield from _notes_on_gate(gate)
    yield from _notes_on_samples(analysis)
    if thin := sum(change.is_too_thin for change in analysis.comparison):
        yield f"{thin} of {len(analysis.comparison)} comparisons have too few samples ever to reach a verdict."
    for arm, why in sorted(analysis.untested.items()):
        yield f"{arm} is untested on {arm.model} (∅): {why} it changes."
    if partly := partly_sent(analysis.suite):
        yield partly
    if analysis.design.note:
        yield analysis.design.note
    if lost := losses(analysis.offers):
        more = f" And {len(lost) - MOST_LOSSES} more." if len(lost) > MOST_LOSSES else ""
        yield " ".join(lost[:MOST_LOSSES]) + more
    yield from _notes_on_replies(analysis)


def _notes_on_gate(gate: Gate) -> Iterator[str]:
    new = gate.new
    yield f"{min(gate.paired.values(), default=0):,} of {gate.labelled:,} labelled samples pair with the older run."
    if gate.other_tools:
        yield f"The `offer` or the `results` changed for {gate.other_tools:,} of them, which may move their scores."
    for arm in new.arms:
        if gate.paired and arm not in gate.paired:
            yield f"{arm} on {arm.model} is not in the older run, and was not compared."
    for model in dict.fromkeys(arm.model for arm in gate.paired):
        if blind := [row for row in new.rows if (model, row) not in gate.guarded and row not in new.valueless]:
            yield f"On {model}, even a fall to 0% could be luck, and would pass, in {listing(blind, 6)}."
        then, now = gate.old.answering(gate.earlier_label(model)), new.answering(model)
        if then != now and not (then == model and now.startswith(model)):  # 0.1.0 kept no server's fuller name
            yield f"The model changed: the older run is of {then}, and this one of {now}."


def _notes_on_samples(analysis: Analysis) -> Iterator[str]:
    suite, samples = analysis.suite, analysis.suite.samples
    if analysis.record.tuned_on:
        yield (
            f"The wordings were tuned on {analysis.record.tuned_on} other samples, and may quote their values. "
            "No held-out sample had a part in them."
        )
    labelled = [sample for sample in samples if sample.is_scored]
    groups = {suite.groups[sample.id] for sample in labelled}
    if len(groups) < len(labelled):
        yield (
            f"The {len(labelled):,} labelled samples are {counted(len(groups), 'group')} of copies, or of turns "
            "of one conversation. Intervals and verdicts count each group once."
        )
    if written := sum(sample.is_model_written for sample in labelled):
        yield f"{written:,} of {len(labelled):,} labelled samples are model-written. Real users may speak otherwise."
    if analysis.valueless:
        yield f"Untested, since no sample gives a value: {listing(analysis.valueless, 6)}."
    called = {call.tool for sample in labelled for call in sample.expect or ()}
    idle = [tool.name for tool in suite.tools if tool.name not in called]
    if labelled and idle:
        yield f"Untested, since no labelled sample that was run calls for them: {listing(idle, 6)}."
    if skipped := sum(bool(sample.skip) for sample in samples):
        yield f"{skipped:,} of {len(samples):,} samples are marked skip and were not run."
    if drafts := sum(sample.awaits_review for sample in samples):
        yield f"{drafts:,} of {len(samples):,} samples are drafts, which count toward validity but not accuracy."


def _notes_on_replies(analysis: Analysis) -> Iterator[str]:
    record = analysis.record
    for label in analysis.models:
        if (name := analysis.answering(label)) != label:
            yield f"The replies of {label} are from {name}."
    if longer := sum(bool(each.trial.earlier) for each in analysis.graded):
        yield f"In {longer:,} of {len(analysis.graded):,} trials the model first made lookups, and got the `results`."
    if record.cached is not None:
        dates = [reply.date for reply in record.replies]
        age = f" {_age(dates, record.started)}" if record.cached else ""
        yield f"{record.cached:,} of {len(dates):,} replies came from the cache.{age}"
    if any(model["name"].removeprefix("local:") in CATALOG and "endpoint" not in model for model in record.models):
        yield (
            "The local model is small, and a wording that wins on it may lose on another. "
            "Switch to the model you ship with --model NAME, Model(NAME) or PARAMLAB_MODEL."
        )


def _age(dates: list[str], now: str) -> str:
    if undated := dates.count(""):
        return f"{undated:,} are of unknown age: they were stored with no date, and no name of who answered."
    oldest = datetime.fromisoformat(min(dates))
    days = (datetime.fromisoformat(now) - oldest).days
    return f"The oldest is from {oldest.date()}, {counted(days, 'day') if days > 0 else 'under a day'} old."
