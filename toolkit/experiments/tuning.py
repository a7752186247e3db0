"""Looking for better wordings, in rounds of one sweep each."""

from collections import defaultdict
from dataclasses import dataclass

from toolkit.errors import ParamlabError
from toolkit.experiments import writer
from toolkit.experiments.proposals import proposals
from toolkit.experiments.running import Watch, carry_out
from toolkit.experiments.sweeping import sweep_plan
from toolkit.models import Model
from toolkit.report import Run
from toolkit.report.summary import warning
from toolkit.runs.plan import Plan
from toolkit.runs.runner import Runner
from toolkit.scoring.analysis import Analysis, Miss
from toolkit.scoring.tally import HELD_BACK, RIGHT_TOOL
from toolkit.suite import Suite

PATHS_A_ROUND, WORDINGS = 6, 3  # the largest sweep that needs only 18 prompts
FEWEST_MISSES = 2  # one miss is no pattern


def round_cost(samples: int, has_writer: bool) -> int:
    return WORDINGS * samples + PATHS_A_ROUND * has_writer


@dataclass
class Tuner:
    """It holds the tuning samples and no others, so nothing held out can reach a proposal."""

    samples: Suite
    model: Model | str | None
    writer: Model | str | None
    seed: int
    strict: bool
    use_cache: bool
    money_left: float | None
    watch: Watch
    calls: int = 0

    def run(self, suite: Suite) -> Run:
        return self._carry_out(Plan(suite, self.model, strict=self.strict, use_cache=self.use_cache))

    def best_edits(self, budget: int) -> dict[str, str]:
        edits: dict[str, str] = {}
        weak = _weak(self.run(self.samples).analysis)
        untried = {path: proposals(self.samples, path, misses) for path, misses in weak.items()}
        while self.calls + round_cost(len(self.samples.samples), bool(self.writer)) <= budget:
            chosen = [path for path in weak if untried.get(path)][:PATHS_A_ROUND]
            if not chosen:
                break
            current = self.samples.edit(edits)
            for path, written in self._written(current, {path: weak[path] for path in chosen}).items():
                for place, text in enumerate(written):  # in turn with the rules' own
                    untried[path].insert(2 * place, text)
            for slot in range(1, WORDINGS):
                current = current.with_variant(
                    str(slot), {path: untried[path].pop(0) for path in chosen if untried[path]}
                )
            plan = sweep_plan(
                current, self.model, seed=self.seed + self.calls, strict=self.strict, use_cache=self.use_cache
            )
            swept = self._carry_out(plan).analysis
            edits |= {path: current.variants[name].edits[path]["description"] for path, name in _leaders(swept).items()}
            weak = _weak(swept)
        return edits

    def _written(self, suite: Suite, weak: dict[str, list[Miss]]) -> dict[str, list[str]]:
        if not self.writer:
            return {}
        return writer.answers(
            self._carry_out(Plan(writer.questions(suite, weak), self.writer, use_cache=self.use_cache))
        )

    def _carry_out(self, plan: Plan) -> Run:
        def watch(runner: Runner) -> None:
            self.watch(runner)
            self.money_left = self.money_left and self.money_left - runner.spent

        result = carry_out(plan, self.money_left, watch)
        self.calls += len(plan.jobs)
        if result.record.stopped or result.errors == len(plan.jobs):
            raise ParamlabError(f"improve did not finish. {warning(result.analysis)}")
        return result


def _weak(analysis: Analysis) -> dict[str, list[Miss]]:
    """The misses that each description could prevent, the most first. A missed call is laid to the tool's."""
    found: dict[str, list[Miss]] = defaultdict(list)
    for graded in analysis.graded:
        if graded.grade.outcome != "error" and not graded.grade.has_right_tools:
            involved = {call.tool for call in graded.sample.expect or ()} | {call.tool for call in graded.grade.calls}
            for tool in sorted(involved & analysis.suite.key.tools.keys()):
                found[tool].append(Miss(graded, None))
        for score in graded.grade.scores:
            if score.kind == "leaf" and score.outcome not in ("correct", "not_called"):
                found[score.parameter].append(Miss(graded, score))
    most_first = sorted(found.items(), key=lambda item: -sum(map(_cost, item[1])))
    return {path: misses for path, misses in most_first if len(misses) >= FEWEST_MISSES}


def _cost(miss: Miss) -> int:
    """A call that was not made loses every one of its parameters."""
    return 1 if miss.score else max(1, sum(score.outcome == "not_called" for score in miss.graded.grade.scores))


def _leaders(analysis: Analysis) -> dict[str, str]:
    """Each path's most promising wording. Promise is enough here, since the held-out samples give the verdict."""
    own: dict[tuple[str, str], float] = defaultdict(float)
    overall: dict[tuple[str, str], float] = defaultdict(float)
    for cell in analysis.comparison:
        key, gain = (cell["changed"], cell["variant"]), cell["delta"] * cell["n"]
        own[key] += gain if cell["edited"] else 0
        overall[key] += gain if cell["edited"] or cell["parameter"] in (RIGHT_TOOL, HELD_BACK) else 0
    ranked = sorted(overall, key=lambda key: -overall[key])  # of equals, the likelier wording stays first
    return {path: name for path, name in ranked[::-1] if min(own[path, name], overall[path, name]) > 0.5}
