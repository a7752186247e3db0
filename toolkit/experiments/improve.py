"""Proposing wordings, trying them on one part of the samples, and confirming the winner on the rest."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from random import Random

from toolkit.errors import ParamlabError
from toolkit.experiments.progress import progress_bar
from toolkit.experiments.proposals import proposals, weak_paths, writers_proposals, writers_request
from toolkit.experiments.run import carry_out
from toolkit.experiments.sweep import ARRAY_PATHS, ARRAY_WORDINGS, sweep_design
from toolkit.models import Model
from toolkit.report import Run
from toolkit.report.contents import IMPROVED
from toolkit.runs.design import Arm, Design
from toolkit.runs.plan import Estimate, Plan, as_model
from toolkit.runs.replies import MOST_STEPS
from toolkit.runs.runner import Runner, Stage
from toolkit.schema.tool import find
from toolkit.scoring.analysis import Analysis, Miss
from toolkit.scoring.grading import Grade
from toolkit.scoring.statistics import WHOLE_CALL
from toolkit.scoring.verdicts import FEWEST_GROUPS
from toolkit.suite import Suite

HELD_SHARE = 0.5
CHECKS = 3  # the most runs that a round spends on combinations of its leaders
LEAST_PROMISE = 0.5  # a leader must have removed more errors than this in the sweep

Wordings = dict[str, str]  # by path


@dataclass(frozen=True, repr=False)
class Improvement:
    """What `improve` found. `edits` is empty unless the winner was better on the held-out samples."""

    suite: Suite  # the one given, with the recommended variant if there is one
    edits: Wordings
    run: Run  # on the held-out samples
    errors: tuple[int, int]  # wrong parameters there, before and after
    calls: int
    variant: str = ""  # the recommended one's name in `suite`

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
    progress: bool = True,
) -> Improvement:
    """Look for better descriptions, within a `budget` of calls. Only the held-out figure counts as the gain."""
    improver = Improver(suite, as_model(model), as_model(writer) if writer else None, budget, held_out, seed, strict)
    return improver.improve(Runner(use_cache=cache, max_cost=max_cost, watch=progress_bar if progress else None))


@dataclass
class Improver:
    """One attempt to improve a suite. Making it parts the samples and settles the budget, and costs no call."""

    suite: Suite
    model: Model
    writer: Model | None
    budget: int | None
    held_out: float = HELD_SHARE
    seed: int = 0
    strict: bool = False

    def __post_init__(self) -> None:
        self._tuning, self._held = _halves(self.suite, self.held_out, self.seed)
        self._calls, self._calls_to_confirm, size = 0, 2 * len(self._held.samples), len(self._tuning.samples)
        self._budget = self._least_calls(size, CHECKS) if self.budget is None else self.budget
        if self._budget < (least := self._least_calls(FEWEST_GROUPS)):
            raise ParamlabError(f"the budget must be at least {least} calls for this suite.")
        affordable = max(count for count in range(size + 1) if self._least_calls(count) <= self._budget)
        if affordable < size:
            self._tuning = self._tuning.with_samples(Random(self.seed).sample(self._tuning.samples, affordable))

    def at_most(self) -> str:
        """What it would cost if it used its whole budget and found nothing in the cache."""
        once = Plan(self._tuning, self.model).estimate(use_cache=False)
        times = self._budget / once.new_calls
        cost = None if once.cost is None else once.cost * times
        may_look_up = any(map(self.suite.lookups, (*self._tuning.samples, *self._held.samples)))
        more = (MOST_STEPS - 1) * self._budget if may_look_up else 0
        return f"At most, {Estimate(self._budget, self._budget, int(once.tokens * times), cost, more)}"

    def improve(self, runner: Runner) -> Improvement:
        """The winner is called `improved`, with a number if that would replace another variant."""
        edits = self._tuned(runner, self._tuning, self._budget - self._calls_to_confirm)
        name = self.suite.free_name(IMPROVED, edits) if edits else IMPROVED
        held = self._held.with_variant(name, edits) if edits else self._held
        confirmed = self._run(runner, "Confirming on held-out samples", held)
        result = Run(replace(confirmed.record, tuned_on=len(self._tuning.samples)))
        errors, result.whole_suite, result.models = result.analysis.wrong_parameters(), self.suite, [self.model]
        if result.decision.action != "ship":
            return Improvement(self.suite, {}, result, errors, self._calls)
        result.whole_suite = self.suite.with_variant(name, edits)
        return Improvement(result.whole_suite, edits, result, errors, self._calls, name)

    def _calls_a_round(self, samples: int, checks: int = 1) -> int:
        return (ARRAY_WORDINGS + checks) * samples + (ARRAY_PATHS if self.writer else 0)

    def _least_calls(self, samples: int, checks: int = 1) -> int:
        """For the baseline and one round on so many samples, and the held-out run."""
        return samples + self._calls_a_round(samples, checks) + self._calls_to_confirm

    def _tuned(self, runner: Runner, suite: Suite, budget: int) -> Wordings:
        """The best wordings on these samples. In each round a sweep finds the leaders, and runs check them together."""
        edits: Wordings = {}
        best, size = self._run(runner, "Measuring the baseline", suite), len(suite.samples)
        untried = {path: proposals(suite, path, misses) for path, misses in weak_paths(best).items()}
        while self._calls + self._calls_a_round(size) <= budget:
            weak = [(path, misses) for path, misses in weak_paths(best).items() if untried.get(path)]
            if not weak:
                break
            before, leaders = edits, self._sweep(runner, suite.edit(edits), dict(weak[:ARRAY_PATHS]), untried)
            # Wordings that each help can do harm together, so only a combination that has been run is kept.
            # First all the leaders, then the better half of them, and so on.
            for count in dict.fromkeys(ceil(len(leaders) / 2**step) for step in range(CHECKS)):
                if not count or self._calls + size > budget:
                    break
                combination = dict(list(leaders.items())[:count])
                checked = self._run(runner, "Checking the best together", suite.edit(before | combination))
                if _has_fewer_mistakes(checked, best):
                    best, edits = checked, before | combination
                elif edits != before:  # leaving more out will not help either
                    break
        return edits

    def _sweep(
        self, runner: Runner, suite: Suite, weak: dict[str, list[Miss]], untried: dict[str, list[str]]
    ) -> Wordings:
        """Sweep the next wordings of each weak path, taking them from `untried`. It gives the leaders."""
        if self.writer:
            runner.stage = Stage("Writing wordings", self._calls, self._budget)
            replies = runner.ask(self.writer, *(writers_request(suite, path, weak[path]) for path in weak))
            self._calls += len(replies)
            if runner.why_stopped or all(reply.error for reply in replies):
                raise ParamlabError("improve did not finish.", quoting=runner.why_stopped or replies[0].error)
            for path, reply in zip(weak, replies, strict=True):
                for place, text in enumerate(writers_proposals(reply)):  # in turn with the rules' own
                    untried[path].insert(2 * place, text)
        for slot in range(1, ARRAY_WORDINGS):
            suite = suite.with_variant(str(slot), {path: untried[path].pop(0) for path in weak if untried[path]})
        return _leaders(self._run(runner, "Trying wordings", suite, sweep_design(suite, self.seed + self._calls)))

    def _run(self, runner: Runner, stage: str, suite: Suite, design: Design | None = None) -> Analysis:
        runner.stage = Stage(stage, self._calls, self._budget)
        result = carry_out(Plan(suite, self.model, design=design, strict=self.strict), runner)
        self._calls += len(result.record.trials)
        if result.record.stopped or result.analysis.is_empty:
            raise ParamlabError("improve did not finish.", quoting=result.report.warning())
        return result.analysis


def _halves(suite: Suite, held_out: float, seed: int) -> list[Suite]:
    """The labelled samples to tune on, and those to confirm on."""
    if not 0 < held_out < 1:
        raise ParamlabError("the held-out share must be between 0 and 1.")
    parts = suite.check().select(variants=[]).split(held_out, seed)
    halves = [part.with_samples(sample for sample in part.samples if sample.is_scored) for part in parts]
    to_tune, to_hold = (len({suite.groups[sample.id] for sample in half.samples}) for half in halves)
    if min(to_tune, to_hold) < FEWEST_GROUPS:
        has_drafts = any(sample.awaits_review for sample in suite.samples)
        advice = " Drafts count once you accept them, in the Workbench or with `paramlab review`." if has_drafts else ""
        raise ParamlabError(
            f"improve needs at least {FEWEST_GROUPS} labelled samples to tune on and {FEWEST_GROUPS} to hold out, and "
            f"has {to_tune} and {to_hold}. Copies, and the turns of one conversation, count once.{advice}"
        )
    return halves


def _leaders(swept: Analysis) -> Wordings:
    """Each path's most promising wording, the best first. A tool's own description answers for every row."""
    promise: dict[Arm, float] = defaultdict(float)
    for change in swept.comparison:
        is_tool = change.arm.changed in swept.suite.tools_by_name
        if change.edited or (is_tool and change.parameter != WHOLE_CALL):
            promise[change.arm] += change.gain
    leaders: Wordings = {}
    for arm in sorted(promise, key=lambda arm: -round(promise[arm], 6)):
        if promise[arm] > LEAST_PROMISE:
            [(path, edit)] = arm.tested(swept.suite).edits.items()
            leaders.setdefault(path, edit["description"])
    return leaders


def _has_fewer_mistakes(after: Analysis, before: Analysis) -> bool:
    """On the samples that got a reply before. Wordings that make a request fail are no gain."""
    pairs = [(old.grade, new.grade) for old, new in zip(before.graded, after.graded, strict=True)]
    answered = [(old, new) for old, new in pairs if old.outcome != "error"]
    if any(new.outcome == "error" for _, new in answered):
        return False
    return sum(_mistakes(old) - _mistakes(new) for old, new in answered) > 0


def _mistakes(grade: Grade) -> int:
    """Tuning counts more than the wrong parameters that are reported: an unwanted call has none, and is a mistake."""
    wrong = sum(score.outcome != "correct" for score in grade.scores)
    return wrong if grade.outcome == "correct" else max(1, wrong)
