"""What a run shows, in a few sentences and one grid. The terminal, Markdown and HTML all say the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from toolkit.files import Json
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import ALL_MIXES, Analysis, Arm
from toolkit.scoring.tally import SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import winners

SIGNS = {"better": "▲", "worse": "▼", "untested": "∅"}


class Cell(NamedTuple):
    arm: Arm
    figures: Json  # its row of accuracy.csv
    change: Json | None  # its row of comparison.csv

    @property
    def sign(self) -> str:
        return SIGNS.get(self.change["verdict"], "") if self.change else ""

    def __str__(self) -> str:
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


def _and(items: list[str], most: int = 3) -> str:
    items = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def points(delta: float) -> str:
    return f"{round(delta * 100):+d}"


def conclusion(analysis: Analysis) -> str:
    if analysis.record.remarks:
        return analysis.record.remarks[0]
    if not analysis.accuracy:
        is_empty = analysis.errors == len(analysis.graded)
        return "No reply arrived." if is_empty else "No sample has a label yet, so there is no accuracy to report."
    return " ".join(f"On {model}, {_verdicts(analysis, model)}" for model in analysis.models)


def _verdicts(analysis: Analysis, model: str) -> str:
    cells = [cell for cell in analysis.comparison if cell["model"] == model and cell["verdict"] != "untested"]
    if analysis.record.mixes and (won := winners(cells)):
        found = [f"{cell['variant']} for {path} ({points(cell['delta'])} points)" for path, cell in won.items()]
        return f"the winning wordings are {_and(found, 6)}. They have not yet been run together."
    decided: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: (cell["verdict"], -abs(cell["delta"]))):
        if cell["verdict"] != "unclear":
            decided[str(Arm.of(cell))][cell["verdict"]].append(f"{cell['parameter']} ({points(cell['delta'])} points)")
    if decided:
        clauses = [
            f"{name} is {', but '.join(f'{verdict} on {_and(rows)}' for verdict, rows in verdicts.items())}"
            for name, verdicts in decided.items()
        ]
        return f"against the baseline, {'; '.join(clauses[:4])}{'; and more below' if len(clauses) > 4 else ''}."
    return _without_verdict(analysis, model, cells)


def _without_verdict(analysis: Analysis, model: str, cells: list[Json]) -> str:
    base = {
        row["parameter"]: row["accuracy"]
        for row in analysis.accuracy
        if row["model"] == model and row["variant"] in (BASELINE, ALL_MIXES)
    }
    weakest = min((row for row in base if row not in SUMMARY_ROWS), key=base.__getitem__, default=None)
    weak = f" The weakest parameter is {weakest}, at {base[weakest]:.0%}." if weakest and base[weakest] < 1 else ""
    if not cells:
        return f"{base[WHOLE_CALL]:.0%} of replies are wholly right.{weak}" if base else "no reply arrived."
    best = max(cells, key=lambda cell: (cell["edited"] or cell["parameter"] == WHOLE_CALL, cell["delta"]))
    hope = (
        f" The most promising is {best['variant']} on {best['parameter']} ({points(best['delta'])} points); "
        f"about {best['needed']} samples would settle it."
    )
    advice = hope if best["delta"] > 0 and best["needed"] else weak
    return f"no wording differs from the baseline by more than luck.{advice}"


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


def notes(analysis: Analysis) -> Iterator[str]:
    record, samples = analysis.record, analysis.suite.samples
    yield from record.remarks[1:]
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
    if any(model["name"] == "local" for model in record.models):
        yield (
            "The local model is SmolLM2-1.7B. It is small, and a wording that wins on it may lose on another. "
            "Switch to the model you ship with --model NAME, Model(NAME) or PARAMLAB_MODEL."
        )
