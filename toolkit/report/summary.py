"""What a run shows, in a few sentences and one grid. The terminal, Markdown and HTML all say the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from toolkit.files import Json, to_json
from toolkit.models.local.catalog import CATALOG
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import ALL_MIXES, Analysis, Arm
from toolkit.scoring.decision import Decision, decide
from toolkit.scoring.gate import Gate
from toolkit.scoring.tally import SUMMARY_ROWS, WHOLE_CALL

SIGNS = {"better": "▲", "worse": "▼", "untested": "∅"}


class Cell(NamedTuple):
    arm: Arm
    figures: Json  # its row of accuracy.csv
    change: Json | None  # its row of comparison.csv

    @property
    def sign(self) -> str:
        return SIGNS.get(self.change["verdict"], "") if self.change and self.is_tested else ""

    @property
    def is_tested(self) -> bool:
        return self.figures["accuracy"] is not None

    def __str__(self) -> str:
        if not self.is_tested:
            return "untested"
        return f"{self.figures['accuracy']:.0%}{f' {self.sign}' if self.sign else ''}"


class Grid(NamedTuple):
    """One model's table of parameter by variant."""

    model: str
    variants: list[str]
    rows: dict[str, list[Cell | None]]

    def n(self, row: str) -> str:
        counts = sorted({cell.figures["n"] for cell in self.rows[row] if cell})
        return f"{counts[0]}-{counts[-1]}" if len(counts) > 1 else str(counts[0])


def grids(analysis: Analysis) -> list[Grid]:
    changes = {(Arm.of(row), row["parameter"]): row for row in analysis.comparison}
    cells: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for figures in analysis.accuracy:
        arm, row = Arm.of(figures), figures["parameter"]
        name = row if arm.changed in ("", row) else f"{row} under {arm.changed}"
        cells[arm.model][name, arm.variant] = Cell(arm, figures, changes.get((arm, row)))
    order = {row: place for place, row in enumerate(analysis.rows)}
    found = []
    for model, table in cells.items():
        variants = list(dict.fromkeys(variant for _, variant in table))
        names = dict.fromkeys(name for name, _ in sorted(table, key=lambda key: order[table[key].figures["parameter"]]))
        found.append(Grid(model, variants, {name: [table.get((name, each)) for each in variants] for name in names}))
    return found


def listing(items: list[str], most: int = 3) -> str:
    items = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def points(delta: float) -> str:
    return f"{round(delta * 100):+d}"


def conclusion(analysis: Analysis, gate: Gate | None = None) -> str:
    """The decision, and then its grounds. No `worse` verdict is ever left out."""
    if not analysis.accuracy:
        is_empty = analysis.errors == len(analysis.graded)
        return "No reply arrived." if is_empty else "No sample has a label yet, so there is no accuracy to report."
    decision = decide(analysis, gate=gate)
    sentences = [
        _recommendation(analysis, decision, gate),
        *(_against_older(gate) if gate else ()),
        *(_held_out(analysis, decision) if analysis.record.tuned_on else ()),
        *(f"On {model}, {_verdicts(analysis, model)}" for model in analysis.models),
        *(f"{candidate} is not recommended: {harm}." for candidate, harm in decision.objections.items()),
    ]
    return " ".join(sentences)


def to_ship(analysis: Analysis, gate: Gate | None = None) -> dict[str, str]:
    """The recommended wordings, by path."""
    edits = decide(analysis, gate=gate).edits
    return {path: edit if isinstance(edit, str) else to_json(edit) for path, edit in edits.items()}


def _recommendation(analysis: Analysis, decision: Decision, gate: Gate | None) -> str:
    if gate and not decision.winners and any(cell["variant"] == BASELINE for cell in gate.falls):
        return "Do not ship the baseline as it is."
    if lead := decision.lead:
        tools = [tool.name for tool in analysis.suite.tools if lead["parameter"] in tool.paths]
        kind = f" for {tools[0]}" if tools and analysis.suite.tools[1:] else ""
        return (
            f"Get about {decision.more_samples:,} more samples{kind}: {Arm.of(lead)} leads on {lead['parameter']} "
            f"({points(lead['delta'])} points), and that could still be luck."
        )
    if not decision.winners:
        return f"Keep the baseline{'' if analysis.suite.variants else ': no other wording was tested'}."
    if not analysis.record.mixes:
        return f"Ship {decision.winners[0]}."
    found = listing([f"{variant} for {path}" for variant, path in decision.winners], 6)
    return f"Ship the winning wordings, after one run of them together: {found}."


def _against_older(gate: Gate) -> Iterator[str]:
    fallen = defaultdict(list)
    for cell in gate.falls:
        fallen[Arm.of(cell)].append(f"{cell['parameter']} ({cell['before']:.0%} to {cell['after']:.0%})")
    for arm, rows in fallen.items():
        yield f"On {arm.model}, {arm} is worse than in the older run on {listing(rows, len(rows))}."
    if gate.flaw:
        yield f"The gate has no answer: {gate.flaw}"


def _held_out(analysis: Analysis, decision: Decision) -> Iterator[str]:
    before, *after = map(analysis.parameter_errors, analysis.arms)
    where = f"On {len(analysis.suite.samples)} held-out samples"
    if not after:
        yield f"No wording beat it while tuning, so nothing is recommended. {where}, it makes {before} errors."
    elif decision.winners:
        fewer = f" ({1 - after[0] / before:.0%} fewer)" if before else ""
        yield f"{where}, it takes parameter errors from {before} to {after[0]}{fewer}."
    else:
        yield f"{where}, the new wordings take parameter errors from {before} to {after[0]}; nothing is recommended."


def _verdicts(analysis: Analysis, model: str) -> str:
    cells = [cell for cell in analysis.comparison if cell["model"] == model and cell["verdict"] != "untested"]
    decided: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: (cell["verdict"], -abs(cell["delta"]))):
        if cell["verdict"] != "unclear":
            decided[str(Arm.of(cell))][cell["verdict"]].append(f"{cell['parameter']} ({points(cell['delta'])} points)")
    if not decided:
        return _without_verdict(analysis, model, is_comparison=bool(cells))
    named = [name for place, name in enumerate(decided) if place < 4 or "worse" in decided[name]]
    clauses = [f"{name} is {', but '.join(map(_clause, decided[name].items()))}" for name in named]
    return f"against the baseline, {'; '.join(clauses)}{'; and more below' if len(named) < len(decided) else ''}."


def _clause(found: tuple[str, list[str]]) -> str:
    verdict, rows = found
    return f"{verdict} on {listing(rows, len(rows) if verdict == 'worse' else 3)}"


def _without_verdict(analysis: Analysis, model: str, *, is_comparison: bool) -> str:
    base = {
        row["parameter"]: row["accuracy"]
        for row in analysis.accuracy
        if row["model"] == model and row["variant"] in (BASELINE, ALL_MIXES) and row["accuracy"] is not None
    }
    weakest = min((row for row in base if row not in SUMMARY_ROWS), key=base.__getitem__, default=None)
    weak = f" The weakest parameter is {weakest}, at {base[weakest]:.0%}." if weakest and base[weakest] < 1 else ""
    if is_comparison:
        return f"no wording differs from the baseline by more than luck.{weak}"
    return f"{base[WHOLE_CALL]:.0%} of replies are wholly right.{weak}" if base else "no reply arrived."


def warning(analysis: Analysis, *, redact: bool = False) -> str:
    """Why the run is incomplete, or nothing."""
    if not analysis.errors:
        return ""
    reasons = Counter(each.grade.reason for each in analysis.graded if each.grade.outcome == "error")
    # A server's message may quote the request.
    cause = "" if redact else f" {analysis.record.stopped or f'Most often: {reasons.most_common(1)[0][0]}'}"
    return (
        f"Incomplete: {analysis.errors:,} of {len(analysis.graded):,} trials ended in error and are left out of every "
        f"figure. Run again to send only those.{cause}"
    )


def notes(analysis: Analysis, gate: Gate | None = None) -> Iterator[str]:
    record, samples = analysis.record, analysis.suite.samples
    yield from _gate_notes(gate) if gate else ()
    if record.tuned_on:
        yield (
            f"The wordings were tuned on {record.tuned_on} other samples, and may quote their values. "
            "No held-out sample had a part in them."
        )
    labelled = [analysis.suite.groups[sample.id] for sample in samples if sample.is_scored]
    if (groups := len(set(labelled))) < len(labelled):
        yield (
            f"The {len(labelled):,} labelled samples are {groups:,} group{'s' * (groups > 1)} of copies, or of turns "
            "of one conversation. Intervals and verdicts count each group once."
        )
    if analysis.valueless:
        yield f"Untested, since no sample gives a value: {listing(analysis.valueless, 6)}."
    called = {call.tool for sample in samples if sample.is_scored for call in sample.expect or ()}
    if labelled and (idle := [tool.name for tool in analysis.suite.tools if tool.name not in called]):
        yield f"Untested, since no labelled sample that was run calls for them: {listing(idle, 6)}."
    if skipped := sum(bool(sample.skip) for sample in samples):
        yield f"{skipped:,} of {len(samples):,} samples are marked skip and were not run."
    if drafts := sum(sample.is_draft and not sample.skip for sample in samples):
        yield f"{drafts:,} of {len(samples):,} samples are drafts, which count toward validity but not accuracy."
    if few := sum(cell["note"].startswith("Too few") for cell in analysis.comparison):
        yield f"{few} of {len(analysis.comparison)} comparisons have too few samples ever to reach a verdict."
    for arm in sorted(analysis.untested):
        yield f"{arm} is untested on {arm.model} (∅): Ollama drops all that it changes."
    if record.mixes:
        yield "This is a sweep: each wording's effect is averaged over its neighbours' wordings."
    if losses := analysis.offers.losses:
        yield " ".join([*losses[:12], *([f"And {len(losses) - 12} more."] if len(losses) > 12 else [])])
    for label in analysis.models:
        if (name := analysis.answering(label)) != label:
            yield f"The replies of {label} are from {name}."
    if record.cached is not None:
        yield _provenance(analysis, record.cached)
    if any(model["name"].removeprefix("local:") in CATALOG and "endpoint" not in model for model in record.models):
        yield (
            "The local model is small, and a wording that wins on it may lose on another. "
            "Switch to the model you ship with --model NAME, Model(NAME) or PARAMLAB_MODEL."
        )


def _gate_notes(gate: Gate) -> Iterator[str]:
    new = gate.new
    yield f"{min(gate.paired.values(), default=0):,} of {gate.labelled:,} labelled samples pair with the older run."
    for arm in (arm for arm in new.arms if gate.paired and arm not in gate.paired):
        yield f"{arm} on {arm.model} is not in the older run, and was not compared."
    for model in dict.fromkeys(arm.model for arm in gate.paired):
        if blind := [row for row in new.rows if (model, row) not in gate.guarded and row not in new.valueless]:
            yield f"On {model}, even a fall to 0% could be luck, and would pass, in {listing(blind, 6)}."
        then, now = gate.answered_by(model)
        if then != now and not (then == model and now.startswith(model)):  # 0.1.0 kept no server's fuller name
            yield f"The model changed: the older run is of {then}, and this one of {now}."


def _provenance(analysis: Analysis, cached: int) -> str:
    record = analysis.record
    dates = [trial.reply.date for trial in record.trials if not trial.reply.error]
    if not cached:
        return f"0 of {len(dates):,} replies came from the cache."
    if oldest := min(dates):
        days = (datetime.fromisoformat(record.started) - datetime.fromisoformat(oldest)).days
        age = f"{days:,} day{'s' * (days > 1)} old" if days > 0 else "under a day old"
        age = f"The oldest is from {oldest[:10]}, {age}."
    else:
        age = f"{dates.count(''):,} are of unknown age: they were stored with no date, and no name of who answered."
    return f"{cached:,} of {len(dates):,} replies came from the cache. {age}"
