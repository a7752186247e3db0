"""Proposing wordings, trying them on one part of the samples, and confirming the winner on the rest."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from toolkit.errors import ParamlabError, printable
from toolkit.experiments import proposals, writer
from toolkit.experiments.running import Watch, carry_out, watcher
from toolkit.experiments.sweeping import sweep_plan
from toolkit.models import Model
from toolkit.report import Run
from toolkit.report.summary import warning
from toolkit.runs.plan import Plan
from toolkit.runs.runner import Runner
from toolkit.schema.tool import find
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis, Arm, Miss
from toolkit.scoring.statistics import fewest_samples
from toolkit.scoring.tally import HELD_BACK, RIGHT_TOOL, SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import LEVELS
from toolkit.suite import Suite

NAME = "improved"
PATHS_A_ROUND, WORDINGS = 6, 3
USUAL_ROUNDS = 2


@dataclass(frozen=True, repr=False)
class Improvement:
    """What `improve` found. `edits` is empty unless the winner was better on the held-out samples."""

    suite: Suite  # the one given, with the variant `improved` if there is one to recommend
    edits: dict[str, str]
    run: Run  # on the held-out samples
    errors: tuple[int, int]  # wrong parameters there, before and after
    calls: int

    def diff(self) -> str:
        tools = self.suite.tools
        return "".join(
            f"{path}\n- {find(tools, path)[0].description_at(path)}\n+ {new}\n" for path, new in self.edits.items()
        )

    def save(self, folder: str | Path, *, redact: bool = False) -> Path:
        return self.run.save(folder, redact=redact)

    def __repr__(self) -> str:
        return f"{self.run!r}\n\n{printable(self.diff())}".rstrip()

    def _repr_html_(self) -> str:
        from toolkit.report.html import fragment

        return fragment(self.run.analysis, wordings=bool(self.edits))


def improve(
    suite: Suite,
    model: Model | str | None = None,
    *,
    writer: Model | str | None = None,
    budget: int | None = None,
    held_out: float = 0.5,
    seed: int = 0,
    strict: bool = False,
    cache: bool = True,
    max_cost: float | None = None,
    progress: bool | Watch = True,
) -> Improvement:
    """Look for better descriptions, within a `budget` of calls. Only the held-out figure counts as the gain."""
    if not 0 < held_out < 1:
        raise ParamlabError("the held-out share must be between 0 and 1.")
    tuning, held = suite.check().select(variants=[]).split(held_out, seed)
    tuning, held = (
        part.with_samples(each for each in part.samples if not each.is_draft and not each.skip)
        for part in (tuning, held)
    )
    if min(len(held.samples), len(tuning.samples)) < (fewest := fewest_samples(LEVELS[True])):
        raise ParamlabError(f"improve needs at least {fewest} labelled samples to tune on and {fewest} to hold out.")
    confirming, per_round = 2 * len(held.samples), PATHS_A_ROUND if writer else 0
    if budget is None:
        budget = confirming + len(tuning.samples) * (1 + USUAL_ROUNDS * WORDINGS) + USUAL_ROUNDS * per_round
    if (affordable := (budget - confirming - per_round) // (1 + WORDINGS)) < fewest:
        raise ParamlabError(
            f"the budget must be at least {confirming + per_round + fewest * (1 + WORDINGS)} calls for this suite."
        )
    if affordable < len(tuning.samples):
        tuning = tuning.with_samples(Random(seed).sample(tuning.samples, affordable))
    search = _Search(tuning, model, writer, seed, strict, cache, max_cost, watcher(progress))
    edits = search.best_edits(budget - confirming)
    result = search.run(search.plan(held.with_variant(NAME, edits) if edits else held))
    errors = _errors(result.analysis, BASELINE), _errors(result.analysis, NAME if edits else BASELINE)
    is_better = errors[1] < errors[0] and _is_better(result.analysis)
    remarks = _remarks(result, errors, len(tuning.samples), found=bool(edits), is_better=is_better)
    result = Run(replace(result.record, remarks=remarks))
    return Improvement(
        suite.with_variant(NAME, edits) if is_better else suite,
        edits if is_better else {},
        result,
        errors,
        search.calls,
    )


@dataclass
class _Search:
    """It holds the tuning samples and no others, so nothing held out can reach a proposal."""

    tuning: Suite
    model: Model | str | None
    writer: Model | str | None
    seed: int
    strict: bool
    use_cache: bool
    money_left: float | None
    watch: Watch
    calls: int = 0

    def plan(self, suite: Suite) -> Plan:
        return Plan(suite, self.model, strict=self.strict, use_cache=self.use_cache)

    def run(self, plan: Plan) -> Run:
        def watch(runner: Runner) -> None:
            self.watch(runner)
            self.money_left = self.money_left and self.money_left - runner.spent

        result = carry_out(plan, self.money_left, watch)
        self.calls += len(plan.jobs)
        if result.record.stopped or result.errors == len(plan.jobs):
            raise ParamlabError(f"improve did not finish. {warning(result.analysis)}")
        return result

    def best_edits(self, budget: int) -> dict[str, str]:
        edits: dict[str, str] = {}
        first = latest = self.run(self.plan(self.tuning)).analysis
        untried: dict[str, list[str]] = {}
        while self.calls + WORDINGS * len(self.tuning.samples) + (PATHS_A_ROUND if self.writer else 0) <= budget:
            weak = {path: misses for path, misses in _weak(latest).items() if untried.get(path) != []}
            if not (weak := dict(list(weak.items())[:PATHS_A_ROUND])):
                break
            current = self.tuning.edit(edits)
            written = (
                writer.answers(self.run(Plan(writer.questions(current, weak), self.writer, use_cache=self.use_cache)))
                if self.writer
                else {}
            )
            trying: dict[str, dict[str, str]] = defaultdict(dict)
            for path, misses in weak.items():
                queue = untried.setdefault(path, self._by_rule(path, _weak(first).get(path, misses)))
                queue[:0] = written.get(path, [])[:1]
                queue[2:2] = written.get(path, [])[1:]
                for slot in range(min(WORDINGS - 1, len(queue))):
                    trying[f"wording {slot + 1}"][path] = queue.pop(0)
            for name, wordings in trying.items():
                current = current.with_variant(name, wordings)
            seed = self.seed + self.calls
            latest = self.run(
                sweep_plan(current, self.model, seed=seed, strict=self.strict, use_cache=self.use_cache)
            ).analysis
            edits |= {path: trying[name][path] for path, name in _leaders(latest).items()}
        return edits

    def _by_rule(self, path: str, misses: list[Miss]) -> list[str]:
        tool, parameter = find(self.tuning.tools, path)
        if parameter.keys:
            return proposals.for_parameter(self.tuning, tool, parameter, misses)
        return proposals.for_tool(self.tuning, tool, misses)


def _weak(analysis: Analysis) -> dict[str, list[Miss]]:
    """The misses that each description could prevent, the most first. A missed call is laid to the tool's."""
    found: dict[str, list[Miss]] = defaultdict(list)
    for graded in analysis.graded:
        if graded.grade.outcome not in ("correct", "wrong_arguments", "error"):
            involved = {call.tool for call in graded.sample.expect or ()} | {call.tool for call in graded.grade.calls}
            for tool in sorted(involved & analysis.suite.key.tools.keys()):
                found[tool].append(Miss(graded, None))
        for score in graded.grade.scores:
            if score.kind == "leaf" and score.outcome not in ("correct", "not_called"):
                found[score.parameter].append(Miss(graded, score))
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def _leaders(analysis: Analysis) -> dict[str, str]:
    """Each path's most promising wording. Promise is enough here, since the held-out samples give the verdict."""
    own: dict[tuple[str, str], float] = defaultdict(float)
    overall: dict[tuple[str, str], float] = defaultdict(float)
    for cell in analysis.comparison:
        key, gain = (cell["changed"], cell["variant"]), cell["delta"] * cell["n"]
        own[key] += gain if cell["edited"] else 0
        overall[key] += gain if cell["edited"] or cell["parameter"] in (RIGHT_TOOL, HELD_BACK) else 0
    return {
        path: name
        for path, name in sorted(overall, key=overall.__getitem__)
        if min(own[path, name], overall[path, name]) > 0.5
    }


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
        conclusion = f"{change} ({1 - errors[1] / errors[0]:.0%} fewer). Adopt the variant {NAME}."
    elif found:
        conclusion = f"{change}. They are not shown to be better there, so nothing is recommended."
    else:
        conclusion = (
            "No wording beat the baseline while tuning, so nothing is recommended. "
            f"{where}, it makes {errors[0]} parameter errors."
        )
    return conclusion, f"The wordings were tuned on {tuned_on} other samples. No held-out sample had a part in them."
