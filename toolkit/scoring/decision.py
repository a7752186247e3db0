"""The one thing that a result recommends."""

from collections import defaultdict
from typing import Literal, NamedTuple

from toolkit.files import Json
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis, Arm
from toolkit.scoring.gate import Gate
from toolkit.scoring.tally import SUMMARY_ROWS, WHOLE_CALL

# A lead that would take more samples than both of these to confirm is too slight to chase.
MOST_SAMPLES, MOST_GROWTH = 200, 10


class Candidate(NamedTuple):
    """What could be shipped: a variant or, in a sweep, its wording of one path."""

    variant: str
    changed: str

    def __str__(self) -> str:
        return str(Arm("", *self))


class Decision(NamedTuple):
    action: Literal["ship", "keep", "collect"]
    winners: list[Candidate]  # to ship: one variant, or a wording for each of several swept paths
    edits: dict[str, str | Json]  # theirs, as `suite.with_variant` takes them
    lead: Json | None  # the comparison that more samples could settle
    objections: dict[Candidate, str]  # why some that look better are not recommended

    @property
    def more_samples(self) -> int:
        return max(1, self.lead["needed"] - self.lead["n"]) if self.lead else 0


def decide(analysis: Analysis, *, gate: Gate | None = None, model: str | None = None) -> Decision:
    """A gain counts on any model, or only on the one named. Harm counts on every model, and against an older run."""
    compared: dict[Candidate, list[Json]] = defaultdict(list)
    for cell in analysis.comparison:
        compared[Candidate(*Arm.of(cell)[1:])].append(cell)
    harms = {candidate: _harm(analysis, candidate, cells) for candidate, cells in compared.items()}
    if gate:
        harms |= {Candidate(cell["variant"], ""): "it is worse than in the older run" for cell in gate.falls}
    own = {
        candidate: [cell for cell in cells if model in (None, cell["model"])] for candidate, cells in compared.items()
    }
    better = [candidate for candidate, cells in own.items() if any(map(_is_gain, cells))]
    objections = {candidate: harms[candidate] for candidate in better if harms[candidate]}
    best: dict[str, Candidate] = {}
    for candidate in sorted(better, key=lambda candidate: _merit(own[candidate]), reverse=True):
        if not harms[candidate]:
            best.setdefault(candidate.changed, candidate)
    if winners := [candidate for candidate in compared if candidate in best.values()]:
        return Decision("ship", winners, _edits(analysis, winners), None, objections)
    leads = [cell for candidate, cells in own.items() if not harms[candidate] for cell in cells if _is_lead(cell)]
    lead = min(leads, key=lambda cell: cell["needed"] - cell["n"], default=None)
    return Decision("collect" if lead else "keep", [], {}, lead, objections)


def _is_gain(cell: Json) -> bool:
    """In a sweep, a wording answers only for its own rows."""
    return bool(cell["verdict"] == "better" and (cell["edited"] or not cell.get("changed")))


def _is_lead(cell: Json) -> bool:
    is_aim = cell["edited"] or cell["parameter"] == WHOLE_CALL
    is_in_reach = 0 < (cell["needed"] or 0) <= max(MOST_SAMPLES, MOST_GROWTH * cell["n"])
    return bool(is_aim and cell["delta"] > 0 and is_in_reach)


def _merit(cells: list[Json]) -> tuple[float, float]:
    """Whole calls gained, then parameters. In a sweep the whole call is mostly the doing of other wordings."""
    whole = [cell for cell in cells if cell["parameter"] == WHOLE_CALL]
    parameters = [cell for cell in cells if cell["parameter"] not in SUMMARY_ROWS]
    first = [cell for cell in cells if cell["edited"]] if cells[0].get("changed") else whole
    return _gain(first), _gain(parameters)


def _gain(cells: list[Json]) -> float:
    return float(round(sum(cell["delta"] * cell["n"] for cell in cells), 6))


def _harm(analysis: Analysis, candidate: Candidate, cells: list[Json]) -> str:
    for model in analysis.models:
        own = [cell for cell in cells if cell["model"] == model]
        failed, failed_before = (
            _failed(analysis, Arm(model, name, candidate.changed)) for name in (candidate.variant, BASELINE)
        )
        if any(cell["verdict"] == "worse" for cell in own):
            return f"it does harm on {model}"
        if extra := failed - failed_before:
            return f"on {model}, {len(extra):,} of its requests ended in error where the baseline's did not"
        if _gain([cell for cell in own if cell["parameter"] == WHOLE_CALL]) < 0:
            return f"on {model} it gets fewer whole calls right"
        if _gain([cell for cell in own if cell["parameter"] not in SUMMARY_ROWS]) < 0:
            return f"on {model} it gets fewer parameters right"
    return ""


def _failed(analysis: Analysis, arm: Arm) -> set[tuple[str, int]]:
    graded = analysis.arms.get(arm, []) if analysis.errors else []
    return {(trial.sample, trial.repeat) for trial, _, grade in graded if grade.outcome == "error"}


def _edits(analysis: Analysis, winners: list[Candidate]) -> dict[str, str | Json]:
    return {
        path: edit
        for variant, changed in winners
        for path, edit in analysis.suite.variant(variant).written().items()
        if changed in ("", path)
    }
