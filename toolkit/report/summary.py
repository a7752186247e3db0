"""A run in sentences: what it recommends and why, and what a reader should know beside the figures."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from toolkit.models.local.catalog import CATALOG
from toolkit.runs.design import losses, partly_sent
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.decision import Decision
from toolkit.scoring.diagnosis import called_instead, no_result, unanswered_tools
from toolkit.scoring.gate import Gate
from toolkit.scoring.statistics import SUMMARY_ROWS, WHOLE_CALL
from toolkit.words import counted, listing

MOST_ARMS_NAMED = 4  # beside those that are worse somewhere
MOST_LOSSES = 12


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def points(delta: float) -> str:
    return f"{round(delta * 100):+d}"


def conclusion(analysis: Analysis, decision: Decision, gate: Gate | None) -> str:
    """The decision, and then its grounds. No `worse` verdict is ever left out."""
    if analysis.is_empty:
        return "No reply arrived."
    if not analysis.accuracy:
        return "No sample has a label yet, so there is no accuracy to report."
    sentences = [_recommendation(analysis, decision)]
    if gate:
        for arm, falls in groupby(gate.falls, lambda change: change.arm):
            rows = [f"{change.parameter} ({change.before:.0%} to {change.after:.0%})" for change in falls]
            sentences.append(f"On {arm.model}, {arm} is worse than in the older run on {listing(rows, len(rows))}.")
        if gate.flaw:
            sentences.append(f"The gate has no answer: {gate.flaw}")
    if analysis.record.tuned_on:
        sentences.append(_held_out(analysis, decision))
    sentences += [f"On {model}, {_verdicts(analysis, model)}" for model in analysis.models]
    sentences += [f"{candidate} is not recommended: {harm}." for candidate, harm in decision.objections.items()]
    return " ".join([*sentences, *_detours(analysis)])


def _detours(analysis: Analysis) -> Iterator[str]:
    """Where most misses stop at one other tool, the figures say little of the parameters that they seem to blame."""
    missed = [each for each in analysis.graded if each.grade.outcome not in ("correct", "error", "unlabelled")]
    for tool in unanswered_tools(missed):
        count = sum(tool in called_instead(each) for each in missed)
        if count > len(missed) / 2:
            yield f"In {count:,} of {len(missed):,} wrong replies the model called {no_result(tool)}."


def _recommendation(analysis: Analysis, decision: Decision) -> str:
    suite = analysis.suite
    if decision.action == "ship":
        return analysis.design.shipping(decision.winners)
    if decision.action == "block":
        return "Do not ship the baseline as it is."
    if lead := decision.lead:
        tools = [tool.name for tool in suite.tools if lead.parameter in tool.paths]
        kind = f" for {tools[0]}" if tools and len(suite.tools) > 1 else ""
        return (
            f"Get about {decision.more_samples:,} more samples{kind}: {lead.arm} leads on {lead.parameter} "
            f"({points(lead.delta)} points), and that could still be luck."
        )
    return "Keep the baseline." if suite.variants else "Keep the baseline: no other wording was tested."


def _held_out(analysis: Analysis, decision: Decision) -> str:
    before, after = analysis.wrong_parameters()
    where = f"On {len(analysis.suite.samples)} held-out samples"
    if not analysis.suite.variants:
        return f"No wording beat it while tuning, so nothing is recommended. {where}, it makes {before} errors."
    if decision.action != "ship":
        return f"{where}, the new wordings take parameter errors from {before} to {after}; nothing is recommended."
    fewer = f" ({1 - after / before:.0%} fewer)" if before else ""
    return f"{where}, it takes parameter errors from {before} to {after}{fewer}."


def _verdicts(analysis: Analysis, model: str) -> str:
    changes = [each for each in analysis.comparison if each.arm.model == model and each.verdict != "untested"]
    decided: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for change in sorted(changes, key=lambda change: (change.verdict, -abs(change.delta))):
        if change.is_decided:
            decided[str(change.arm)][change.verdict].append(f"{change.parameter} ({points(change.delta)} points)")
    if not decided:
        return _without_verdict(analysis, model, is_comparison=bool(changes))
    clauses = []
    for place, (arm, by_verdict) in enumerate(decided.items()):
        if place < MOST_ARMS_NAMED or "worse" in by_verdict:
            parts = (
                f"{word} on {listing(rows, len(rows) if word == 'worse' else 3)}" for word, rows in by_verdict.items()
            )
            clauses.append(f"{arm} is {', but '.join(parts)}")
    if len(clauses) < len(decided):
        clauses.append("and more below")
    return f"against the baseline, {'; '.join(clauses)}."


def _without_verdict(analysis: Analysis, model: str, *, is_comparison: bool) -> str:
    names = BASELINE, analysis.design.pool(BASELINE)
    own = (cell for cell in analysis.accuracy if cell.arm.model == model and cell.arm.variant in names)
    base = {cell.parameter: cell.accuracy for cell in own if cell.accuracy is not None}
    weakest = min((row for row in base if row not in SUMMARY_ROWS), key=lambda row: base[row], default=None)
    weak = f" The weakest parameter is {weakest}, at {base[weakest]:.0%}." if weakest and base[weakest] < 1 else ""
    if is_comparison:
        return f"no wording differs from the baseline by more than luck.{weak}"
    return f"{base[WHOLE_CALL]:.0%} of replies are wholly right.{weak}" if base else "no reply arrived."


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
    if drafts := sum(sample.is_draft and not sample.skip for sample in samples):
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
