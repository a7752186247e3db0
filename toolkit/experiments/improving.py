"""Proposing wordings, trying them on one part of the samples, and confirming the winner on the rest."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from toolkit.errors import ParamlabError
from toolkit.experiments.running import Watch, watcher
from toolkit.experiments.tuning import CHECKS, Tuner, round_cost
from toolkit.models import Model
from toolkit.report import Run
from toolkit.runs.plan import Estimate, Plan
from toolkit.schema.tool import find
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Arm
from toolkit.scoring.statistics import fewest_samples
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
        """The held-out run's files, and `improved.yaml` unless they are redacted: its wordings may quote samples."""
        return self.run.save(folder, redact=redact)

    def __repr__(self) -> str:
        return repr(self.run)

    def _repr_html_(self) -> str:
        return self.run._repr_html_()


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
    result = Run(replace(result.record, tuned_on=len(tuning.samples)))
    arms = (Arm(result.analysis.models[0], name) for name in (BASELINE, NAME if edits else BASELINE))
    before, after = map(result.analysis.parameter_errors, arms)
    errors = before, after
    if result.decision.action != "ship":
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
    groups = [len({suite.groups[sample.id] for sample in part}) for part in (tuning, held)]
    if min(groups) < (fewest := fewest_samples(LEVELS[True])):
        raise ParamlabError(
            f"improve needs at least {fewest} labelled samples to tune on and {fewest} to hold out, and has "
            f"{groups[0]} and {groups[1]}. Copies, and the turns of one conversation, count once."
        )

    def cost(samples: int, checks: int = 1) -> int:
        return samples + round_cost(samples, has_writer, checks) + 2 * len(held)

    budget = cost(len(tuning), CHECKS) if budget is None else budget
    if budget < cost(fewest):
        raise ParamlabError(f"the budget must be at least {cost(fewest)} calls for this suite.")
    if (affordable := max(n for n in range(len(tuning) + 1) if cost(n) <= budget)) < len(tuning):
        tuning = Random(seed).sample(tuning, affordable)
    return parts[0].with_samples(tuning), parts[1].with_samples(held), budget
