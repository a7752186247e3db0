"""Proposing wordings, trying them on one part of the samples, and confirming the winner on the rest."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from toolkit.errors import ParamlabError, printable
from toolkit.experiments.running import Watch, watcher
from toolkit.experiments.tuning import CHECKS, Tuner, round_cost
from toolkit.models import Model
from toolkit.report import Run
from toolkit.runs.plan import Estimate, Plan
from toolkit.schema.tool import find
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis, Arm
from toolkit.scoring.statistics import fewest_samples
from toolkit.scoring.tally import SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import LEVELS
from toolkit.suite import Suite

NAME = "improved"
HELD_SHARE = 0.5


@dataclass(frozen=True, repr=False)
class Improvement:
    """What `improve` found. `edits` is empty unless the winner was better on the held-out samples."""

    suite: Suite  # the one given, with the variant `improved` if there is one to recommend
    edits: dict[str, str]
    run: Run  # on the held-out samples
    errors: tuple[int, int]  # wrong parameters there, before and after
    calls: int

    def diff(self) -> str:
        old = {path: find(self.suite.tools, path)[0].description_at(path) for path in self.edits}
        return "".join(f"{path}\n- {old[path]}\n+ {new}\n" for path, new in self.edits.items())

    def save(self, folder: str | Path, *, redact: bool = False) -> Path:
        return self.run.save(folder, redact=redact)

    def __repr__(self) -> str:
        return f"{self.run!r}\n\n{printable(self.diff())}".rstrip()

    def _repr_html_(self) -> str:
        from toolkit.report.html import fragment

        return fragment(self.run.analysis, with_wordings=bool(self.edits))


def improve(
    suite: Suite,
    model: Model | str | None = None,
    *,
    writer: Model | str | None = None,
    budget: int | None = None,
    held_out: float = HELD_SHARE,
    seed: int = 0,
    strict: bool = False,
    cache: bool = True,
    max_cost: float | None = None,
    progress: bool | Watch = True,
) -> Improvement:
    """Look for better descriptions, within a `budget` of calls. Only the held-out figure counts as the gain."""
    tuning, held, budget = _shares(suite, held_out, seed, budget, has_writer=bool(writer))
    tuner = Tuner(tuning, model, writer, seed, strict, cache, max_cost, watcher(progress))
    edits = tuner.best_edits(budget - 2 * len(held.samples))
    result = tuner.run(held.with_variant(NAME, edits) if edits else held)
    errors = _errors(result.analysis, BASELINE), _errors(result.analysis, NAME if edits else BASELINE)
    is_better = errors[1] < errors[0] and _is_better(result.analysis)
    remarks = _remarks(result, errors, len(tuning.samples), found=bool(edits), is_better=is_better)
    result = Run(replace(result.record, remarks=remarks))
    if not is_better:
        return Improvement(suite, {}, result, errors, tuner.calls)
    return Improvement(suite.with_variant(NAME, edits), edits, result, errors, tuner.calls)


def at_most(suite: Suite, model: Model, *, has_writer: bool, budget: int | None, seed: int = 0) -> str:
    """What `improve` would cost if it used its whole budget and found nothing in the cache."""
    tuning, _, budget = _shares(suite, HELD_SHARE, seed, budget, has_writer=has_writer)
    once = Plan(tuning, model, use_cache=False).estimate()
    times = budget / once.new_calls
    return f"At most, {Estimate(budget, budget, int(once.tokens * times), once.cost and once.cost * times)}"


def _shares(
    suite: Suite, held_out: float, seed: int, budget: int | None, *, has_writer: bool
) -> tuple[Suite, Suite, int]:
    """The samples to tune on, those to confirm on, and the budget. A small budget tunes on fewer samples."""
    if not 0 < held_out < 1:
        raise ParamlabError("the held-out share must be between 0 and 1.")
    parts = suite.check().select(variants=[]).split(held_out, seed)
    tuning, held = ([sample for sample in part.samples if sample.is_scored] for part in parts)
    if min(len(held), len(tuning)) < (fewest := fewest_samples(LEVELS[True])):
        raise ParamlabError(f"improve needs at least {fewest} labelled samples to tune on and {fewest} to hold out.")

    def cost(samples: int, checks: int = 1) -> int:
        return samples + round_cost(samples, has_writer, checks) + 2 * len(held)

    budget = cost(len(tuning), CHECKS) if budget is None else budget
    if budget < cost(fewest):
        raise ParamlabError(f"the budget must be at least {cost(fewest)} calls for this suite.")
    if (affordable := max(n for n in range(len(tuning) + 1) if cost(n) <= budget)) < len(tuning):
        tuning = Random(seed).sample(tuning, affordable)
    return parts[0].with_samples(tuning), parts[1].with_samples(held), budget


def _errors(analysis: Analysis, variant: str) -> int:
    unanswered = {each.sample.id for each in analysis.graded if each.grade.outcome == "error"}
    misses = analysis.misses[Arm(analysis.models[0], variant)]
    return sum(
        miss.graded.sample.id not in unanswered for row in misses if row not in SUMMARY_ROWS for miss in misses[row]
    )


def _is_better(analysis: Analysis) -> bool:
    verdicts = {cell["verdict"] for cell in analysis.comparison}
    lowers = any(cell["parameter"] == WHOLE_CALL and cell["delta"] < 0 for cell in analysis.comparison)
    return "better" in verdicts and "worse" not in verdicts and not lowers


def _remarks(result: Run, errors: tuple[int, int], tuned_on: int, *, found: bool, is_better: bool) -> tuple[str, ...]:
    where = f"On {result.analysis.models[0]} and {len(result.suite.samples)} held-out samples"
    change = f"{where}, the new wordings take parameter errors from {errors[0]} to {errors[1]}"
    if is_better:
        conclusion = f"{change} ({1 - errors[1] / errors[0]:.0%} fewer). Adopt the variant {NAME}{_proviso(result)}."
    elif found:
        conclusion = f"{change}. They are not shown to be better there, so nothing is recommended."
    else:
        conclusion = (
            "No wording beat the baseline while tuning, so nothing is recommended. "
            f"{where}, it makes {errors[0]} parameter errors."
        )
    origin = f"The wordings were tuned on {tuned_on} other samples, and may quote their values."
    return conclusion, f"{origin} No held-out sample had a part in them."


def _proviso(result: Run) -> str:
    """Null is scored as leaving a value out, but a handler that validates its calls would refuse it."""
    paths = {
        score.parameter
        for trial, _, grade in result.analysis.graded
        for score in grade.scores
        if trial.variant == NAME and not grade.valid and score.actual is None
    }
    return f" if your handler takes null for {', '.join(sorted(paths))}" if paths else ""
