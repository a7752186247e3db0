"""Running a suite and waiting for the result."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from toolkit.errors import printable
from toolkit.experiments.progress import progress_bar
from toolkit.report import Run
from toolkit.runs.design import partly_sent
from toolkit.runs.plan import Estimate, Models, Plan
from toolkit.runs.record import Record
from toolkit.runs.runner import Runner
from toolkit.scoring.verdicts import FEWEST_GROUPS
from toolkit.suite import Suite


def run(
    suite: Suite,
    model: Models = None,
    *,
    variants: Sequence[str] | None = None,
    limit: int | None = None,
    repeats: int = 1,
    strict: bool = False,
    cache: bool = True,
    max_cost: float | None = None,
    progress: bool = True,
) -> Run:
    """Put every sample to the model, or models, under each variant. Replies are cached as they arrive.

    If it is interrupted, the result holds what had arrived, and running it again sends only the rest.
    """
    plan = Plan(suite.select(variants=variants, limit=limit), model, repeats=repeats, strict=strict)
    return run_plan(plan, suite, cache=cache, max_cost=max_cost, progress=progress)


def estimate(
    suite: Suite,
    model: Models = None,
    *,
    variants: Sequence[str] | None = None,
    limit: int | None = None,
    repeats: int = 1,
    strict: bool = False,
    cache: bool = True,
) -> Estimate:
    """The calls, tokens and price that `run` would need, given what is cached. It sends nothing."""
    plan = Plan(suite.select(variants=variants, limit=limit), model, repeats=repeats, strict=strict)
    return plan.estimate(use_cache=cache)


def run_plan(plan: Plan, whole: Suite, *, cache: bool, max_cost: float | None, progress: bool) -> Run:
    if progress and (warning := caution(plan)):
        with suppress(BrokenPipeError):
            print(printable(warning), file=sys.stderr)
    result = carry_out(plan, Runner(use_cache=cache, max_cost=max_cost, watch=progress_bar if progress else None))
    result.whole_suite = whole
    return result


def carry_out(plan: Plan, runner: Runner, *, verify: bool = False, salvage: Callable[[Run], None] | None = None) -> Run:
    """With `verify`, as for a gate, every reply is from today's model.

    Where a failure such as a wrong key ends the run, any replies that had arrived go to `salvage` before it is raised.
    """
    _ = plan.suite.previews  # so that a fault there costs no call
    sent = runner.round(plan.jobs, verify=verify, sequels=plan.sequels)

    def verified() -> Record:
        runner.resume()
        return carry_out(plan, runner, verify=True).record

    is_verified = verify or all(map(sent.is_verified, sent.jobs))
    result = Run(plan.record(sent), verified=None if is_verified else verified)
    result.models = plan.models
    if sent.failure:
        if salvage and not result.analysis.is_empty:
            salvage(result)
        raise sent.failure
    if not verify and _may_compare_two_models(plan, result):
        return carry_out(plan, runner, verify=True, salvage=salvage)
    return result


def _may_compare_two_models(plan: Plan, result: Run) -> bool:
    """Replies cached in format 1 name no model. They are used beside newer ones unless a verdict would rest on that."""
    trials = result.record.trials
    hosted = {model.label for model in plan.models if not model.is_local}
    undated = {trial.model for trial in trials if not trial.reply.date and not trial.reply.error}
    named = {trial.model for trial in trials if trial.reply.model}
    if result.record.stopped or not hosted & undated & named:
        return False
    return any(change.is_decided for change in result.analysis.comparison)


def caution(plan: Plan) -> str:
    """What is worth knowing before the calls are made, if anything."""
    return " ".join(filter(None, [_too_few(plan.suite), partly_sent(plan.suite)]))


def _too_few(suite: Suite) -> str:
    labelled = [sample for sample in suite.samples if sample.is_scored]
    tested = {(call.tool, suite.groups[sample.id]) for sample in labelled for call in sample.expect or ()}
    groups = Counter(tool for tool, _ in tested)
    edited = {path for variant in suite.variants.values() for path in variant.edits}
    thin = [tool.name for tool in suite.tools if groups[tool.name] < FEWEST_GROUPS and edited & tool.paths.keys()]
    if not thin or not labelled:
        return ""
    return f"Too few samples ever to reach a verdict on {', '.join(thin)}: a tool needs {FEWEST_GROUPS} that differ."
