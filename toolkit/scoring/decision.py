"""The one thing that a result recommends.

A candidate is what could be shipped. It is an arm with no model, since it is judged on all of them together.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from toolkit.files import Json
from toolkit.runs.design import Arm
from toolkit.schema.variant import BASELINE, SYSTEM
from toolkit.scoring.analysis import Analysis, Graded
from toolkit.scoring.gate import Gate
from toolkit.scoring.statistics import SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import Change

# A lead that would take more samples than both of these to confirm is too slight to chase.
MOST_SAMPLES, MOST_GROWTH = 200, 10


class Decision(NamedTuple):
    action: Literal["ship", "keep", "collect", "block"]  # only a gate blocks: the baseline fell, and nothing beats it
    winners: list[Arm]  # to ship: one variant, or a wording for each of several swept paths
    edits: dict[str, str | Json]  # theirs, as `suite.with_variant` takes them
    objections: dict[Arm, str]  # why some that look better are not recommended
    lead: Change | None = None  # the comparison that more samples could settle
    more_samples: int = 0


def decide(analysis: Analysis, *, gate: Gate | None = None, model: str | None = None) -> Decision:
    """A gain counts on any model, or only on the one named. Harm counts on every model, and against an older run."""
    fallen = {change.arm.variant for change in gate.falls} if gate else set()
    harmless, objections = {}, {}
    for candidate, changes in by_candidate(analysis.comparison).items():
        counted = [change for change in changes if model in (None, change.arm.model)]
        has_fallen = candidate.variant in fallen
        harm = "it is worse than in the older run" if has_fallen else _harm(analysis, candidate, changes)
        if not harm:
            harmless[candidate] = counted
        elif any(map(_is_gain, counted)):
            objections[candidate] = harm

    if winners := _winners(harmless):
        edits = {path: edit for arm in winners for path, edit in arm.tested(analysis.suite).written().items()}
        return Decision("ship", winners, edits, objections)
    if BASELINE in fallen:
        return Decision("block", [], {}, objections)
    leads = [change for changes in harmless.values() for change in changes if _is_lead(change)]
    if not leads or analysis.unanswered:  # the samples that are there come first
        return Decision("keep", [], {}, objections)
    lead = min(leads, key=lambda change: (change.needed or 0) - change.n)
    return Decision("collect", [], {}, objections, lead, max(1, (lead.needed or 0) - lead.n))


def by_candidate(changes: Iterable[Change]) -> dict[Arm, list[Change]]:
    found = defaultdict(list)
    for change in changes:
        found[change.arm._replace(model="")].append(change)
    return found


def _winners(candidates: dict[Arm, list[Change]]) -> list[Arm]:
    """The best of those that gain. Wordings of different paths are not rivals, so each path has its own."""
    rivals = defaultdict(list)
    for candidate, changes in candidates.items():
        if any(map(_is_gain, changes)):
            rivals[candidate.changed].append(candidate)
    return [max(arms, key=lambda arm: _merit(arm, candidates[arm])) for arms in rivals.values()]


def _is_gain(change: Change) -> bool:
    """One path's wording answers only for its own rows, and a system prompt for all."""
    return change.verdict == "better" and (change.edited or change.arm.covers(SYSTEM))


def _merit(candidate: Arm, changes: list[Change]) -> tuple[float, float]:
    """Whole calls gained, then parameters. For one path's wording, the whole call is mostly the doing of others."""
    whole_calls, parameters = _gains(changes)
    own = round(sum(change.gain for change in changes if change.edited), 6)
    return own if candidate.changed else whole_calls, parameters


def _is_lead(change: Change) -> bool:
    is_aim = change.edited or change.parameter == WHOLE_CALL
    is_in_reach = 0 < (change.needed or 0) <= max(MOST_SAMPLES, MOST_GROWTH * change.n)
    return is_aim and change.delta > 0 and is_in_reach


def _harm(analysis: Analysis, candidate: Arm, changes: list[Change]) -> str:
    for model in analysis.models:
        arm = candidate._replace(model=model)
        own = [change for change in changes if change.arm == arm]
        if any(change.verdict == "worse" for change in own):
            return f"it does harm on {model}"
        if extra := _failed(analysis.arms[arm]) - _failed(analysis.arms[arm._replace(variant=BASELINE)]):
            if any(map(analysis.is_unanswered, analysis.arms[arm])):
                return f"the run stopped before {model} had answered all its requests"
            return f"on {model}, {len(extra):,} of its requests ended in error where the baseline's did not"
        for gain, noun in zip(_gains(own), ("whole calls", "parameters"), strict=True):
            if gain < 0:
                return f"on {model} it gets fewer {noun} right"
    return ""


def _failed(trials: list[Graded]) -> set[tuple[str, int]]:
    return {(trial.sample, trial.repeat) for trial, _, grade in trials if grade.outcome == "error"}


def _gains(changes: list[Change]) -> tuple[float, float]:
    """How many more whole calls, and parameters, are right."""
    whole_calls = sum(change.gain for change in changes if change.parameter == WHOLE_CALL)
    parameters = sum(change.gain for change in changes if change.parameter not in SUMMARY_ROWS)
    return round(whole_calls, 6), round(parameters, 6)
