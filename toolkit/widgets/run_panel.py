"""Choosing what to run, seeing its price, and watching it go."""

from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.experiments.improve import Improver
from toolkit.experiments.run import carry_out, caution
from toolkit.experiments.sweep import sweep_design
from toolkit.models import Model
from toolkit.report import Run
from toolkit.runs.design import losses
from toolkit.runs.plan import Plan
from toolkit.runs.runner import Round, Runner
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite
from toolkit.suite.sample import HELD_OUT
from toolkit.widgets import labels
from toolkit.widgets.errands import Errand
from toolkit.widgets.markup import (
    Choice,
    Html,
    Tabs,
    Text,
    Tick,
    attribute,
    button,
    chip,
    el,
    hint,
    joined,
    positive,
    row,
)
from toolkit.widgets.model_picker import ModelPicker
from toolkit.widgets.outcome import OutcomePage
from toolkit.widgets.progress import Progress
from toolkit.widgets.state import State
from toolkit.words import counted

MODES = {
    "Compare": "Each variant meets each sample, and is compared with the baseline.",
    "Sweep": "Finds the best wording of each parameter, testing several parameters in the same calls.",
    "Improve": "Proposes wordings from the misses, tries them, and confirms the best on held-out samples.",
    "Confirm": "Runs the held-out samples alone. Do it once, when you have settled on a wording.",
}


@dataclass
class Choices:
    """All that is chosen on the tab. Numbers stay as typed, so that no run starts with a limit that was not read."""

    suite: Suite
    models: list[Model]
    mode: str = "Compare"
    left_out: frozenset[str] = frozenset()  # of the variants
    tag: str = ""
    limit: str = ""
    repeats: str = ""
    budget: str = ""
    writer: str = ""
    max_cost: str = ""
    strict: bool = False

    def is_hosted(self) -> bool:
        return not all(model.is_local for model in self.models)

    def tags(self) -> dict[str, str]:
        tags = sorted({tag for sample in self.suite.samples for tag in sample.tags} - {HELD_OUT})
        return {"": "All"} | {tag: f"Tagged {tag}" for tag in tags}

    def writers(self) -> dict[str, str]:
        return {"": "Rules alone"} | {model.label: f"Rules and {model.label}" for model in self.models}

    def plan(self) -> Plan:
        visible = labels.in_sight(self.suite)
        if self.mode == "Confirm" and len(visible) == len(self.suite.samples):
            raise ParamlabError("No sample is held out yet.")
        part = self.suite.split()[1] if self.mode == "Confirm" else self.suite.with_samples(visible)
        variants = [name for name in self.suite.variants if name not in self.left_out]
        part = part.select(variants=variants, tags=[self.tag] if self.tag else [], limit=positive(self.limit, int))
        design = sweep_design(part) if self.mode == "Sweep" else None
        repeats = positive(self.repeats, int) or 1
        return Plan(part, self.models, design=design, repeats=repeats, strict=self.strict and self.is_hosted())

    def improver(self) -> Improver:
        first, writer = self.models[0], next((model for model in self.models if model.label == self.writer), None)
        return Improver(
            self.suite, first, writer, positive(self.budget, int), strict=self.strict and not first.is_local
        )

    def price(self) -> Html:
        """What it will cost, and what is worth knowing first."""
        if self.mode == "Improve":
            only = len(self.models) > 1 and f" It improves the wordings for the first model, {self.models[0].label}."
            return el("p", self.improver().at_most(), only)
        plan = self.plan()
        warnings = filter(None, [caution(plan), *losses(plan.offers)[:5]])
        return joined(el("p", str(plan.estimate())), (el("div.finding.warn", each) for each in warnings))


def _price(chosen: Choices) -> Html:
    try:
        return chosen.price()
    except ParamlabError as error:
        return el("div.finding.bad", str(error))


SAMPLING = [
    attribute("tag", "Samples", Choice(Choices.tags)),
    attribute("limit", "At most", Text("All")),
    attribute("repeats", "Repeats", Text("1")),
]
IMPROVING = [
    attribute("budget", "Budget of calls", Text("Enough for one round")),
    attribute("writer", "Wordings are written by", Choice(Choices.writers)),
]
HOSTED = [
    attribute("max_cost", "Stop at US$", Text("No limit"), applies=Choices.is_hosted),
    attribute("strict", "Strict mode", Tick(), applies=Choices.is_hosted),
]


class RunPage(OutcomePage):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._picker, self._modes = ModelPicker(state, several=True), Tabs("Compare")
        self._choices, self._progress = Choices(state.suite, state.models), Progress(self)
        self._estimate, self._has_published = Errand(self, _price), False
        self._shown, self._due = 0, 0.0  # how many replies the run so far has, and when it may be scored again

    def draw(self) -> Any:
        state, choices, mode = self.state, self._choices, self._modes.current
        choices.suite, choices.models, choices.mode = state.suite, state.models, mode
        choices.tag = choices.tag if choices.tag in choices.tags() else ""
        choices.writer = choices.writer if choices.writer in choices.writers() else ""
        if not state.running:  # where Results has the whole of it, less is enough, and leaves Run in view
            yield el(f"div.stack.ended.{'brief' if state.tabs.current else ''}", self.decision(), data_name="ended")
        yield self._picker.html(), el("div.actions", self._modes.html(MODES), hint(MODES[mode]))
        if mode == "Improve":
            yield row(choices, IMPROVING + HOSTED)
        else:
            toggles = [
                button(name, self._toggle, name, look="toggle", aria_pressed=name not in choices.left_out)
                for name in state.suite.variants
            ] or hint("Add a wording to compare it with.")
            yield el("div.actions", el("span.caption", "Variants"), chip(BASELINE, "fixed"), toggles)
            yield row(choices, SAMPLING + HOSTED)
        held = len(state.suite.held_out)
        about = f"{counted(held, 'sample')} held out of sight." if held else "Keep some samples unseen, to confirm on."
        holding = button("Bring them back" if held else "Hold out a third", self._hold, look="quiet")
        yield el("div.actions", hint(about), holding)
        if state.progress:
            yield el("div.stack", state.progress(), self.so_far(), data_name="running")
        else:
            run = button("Run", self._start, look="primary")
            price = self._estimate.of(replace(choices)) or hint("Counting the calls…")
            yield el("div.row.launch", run, el("div.stack.tight", price), data_name="idle")
        yield self.heat_map()

    def _toggle(self, name: str) -> None:
        self._choices.left_out ^= {name}

    def _hold(self) -> None:
        self.state.change(labels.holding_toggled(self.state.suite))

    def _start(self) -> None:
        chosen = replace(self._choices)
        max_cost = positive(chosen.max_cost, float) if chosen.is_hosted() else None
        self._estimate.drop()  # by the end, what is new will be cached
        self._progress.on_tick, self._shown, self._has_published = None, 0, False
        self.state.progress = self._progress.html
        self.aim('[data-name="running"]')
        self._progress.start(self._work, chosen, max_cost=max_cost)

    def _work(self, runner: Runner, chosen: Choices) -> None:
        try:
            if chosen.mode == "Improve":
                self._improve(runner, chosen)
            else:
                self._run(runner, chosen.plan())
        finally:
            with self.state.acting():
                self.state.progress = None
                if self._has_published:
                    self.aim(".wb-ended")

    def _run(self, runner: Runner, plan: Plan) -> None:
        self._progress.on_tick = partial(self._show_so_far, plan)
        result = carry_out(plan, runner, salvage=self._publish)
        if result.analysis.is_empty and result.record.stopped:  # the earlier run says more than this one
            raise ParamlabError(f"No reply arrived. {result.record.stopped}")
        self._publish(result)

    def _improve(self, runner: Runner, chosen: Choices) -> None:
        found = chosen.improver().improve(runner)
        with self.state.acting():
            try:
                if found.edits:  # the suite may have been edited meanwhile
                    suite, wanted = self.state.suite, found.run.record.variants[-1]
                    edits = chosen.suite.with_variant(wanted, found.edits).renamed_like(suite).variants[wanted].stated
                    self.state.change(suite.with_variant(suite.free_name(wanted, edits), edits))
            finally:  # it was paid for, even if its parameter is gone
                self._publish(found.run)

    def _show_so_far(self, plan: Plan, current: Round) -> None:
        done, began = len(current.arrived), monotonic()
        if done > self._shown and began > self._due:
            self._publish(Run(plan.record(current)))
            # Scoring gets a fifth of the time at most, so that a large run leaves the kernel usable.
            self._shown, self._due = done, monotonic() + max(0.5, 4 * (monotonic() - began))

    def _publish(self, run: Run) -> None:
        _ = run.report.cells, run.analysis.misses, run.decision  # worked out here, so that no click waits
        with self.state.acting():
            run.whole_suite = self.state.suite
            if not self._has_published:
                self.state.show(run)
            self.state.run, self._has_published = run, True
