"""Choosing what to run, seeing its price, and watching it go."""

from dataclasses import replace
from functools import partial
from threading import Event
from time import monotonic
from typing import Any, NamedTuple

import ipywidgets as w

from toolkit.errors import ParamlabError
from toolkit.experiments.improving import NAME, improve
from toolkit.experiments.running import cautions, finished
from toolkit.experiments.sweeping import sweep_plan
from toolkit.models import Model
from toolkit.report import Run
from toolkit.runs.plan import Plan
from toolkit.runs.runner import Runner
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite
from toolkit.suite.sample import HELD_OUT
from toolkit.widgets import labels
from toolkit.widgets.heat_map import HeatMap
from toolkit.widgets.markup import action, chip, counted, el, hint
from toolkit.widgets.model_picker import ModelPicker, waiting_for
from toolkit.widgets.panel import Panel
from toolkit.widgets.part import box, reveal

MODES = {
    "Compare": "Each variant meets each sample, and is compared with the baseline.",
    "Sweep": "Finds the best wording of each parameter, testing several parameters in the same calls.",
    "Improve": "Proposes wordings from the misses, tries them, and confirms the best on held-out samples.",
    "Confirm": "Runs the held-out samples alone. Do it once, when you have settled on a wording.",
}
HELD_SHARE = 1 / 3


class Order(NamedTuple):
    """All that was chosen, so that a worker never reads a control."""

    mode: str
    suite: Suite
    model: Model
    variants: list[str]
    tag: str
    limit: int
    repeats: int
    budget: int
    writer: str

    def plan(self) -> Plan:
        visible = labels.in_sight(self.suite)
        if self.mode == "Confirm" and len(visible) == len(self.suite.samples):
            raise ParamlabError("No sample is held out yet.")
        part = self.suite.select(tags=[HELD_OUT]) if self.mode == "Confirm" else self.suite.with_samples(visible)
        part = part.select(variants=self.variants, tags=[self.tag] if self.tag else [], limit=self.limit or None)
        return (sweep_plan if self.mode == "Sweep" else Plan)(part, self.model, repeats=self.repeats)


class RunPanel(Panel):
    """Run in the background. `value` is the latest run, which grows as replies arrive."""

    mirrors = "run"

    def build(self) -> list[Any]:
        self._mode, self._left_out, self._stopping = "Compare", set[str](), Event()
        self._priced: Order | None = None
        self._is_pricing = False
        self.picker, self.heat_map = ModelPicker(self.state), HeatMap(self.state)
        self.choices = self.view(mode=self._choose, variant=self._toggle)
        self.holding = self.view(hold=self._hold)
        self.tag = self.field(w.Dropdown, "Samples", lambda _: None, options=[("All", "")])
        self.limit = self.field(w.BoundedIntText, "At most (0 for all)", lambda _: None, max=10**7)
        self.repeats = self.field(w.BoundedIntText, "Repeats", lambda _: None, value=1, min=1)
        self.budget = self.field(w.BoundedIntText, "Budget of calls (0 for the usual)", lambda _: None, max=10**7)
        self.writer = self.field(
            w.Text, "A model to write wordings", placeholder="Rules alone", continuous_update=False
        )
        self.start, self.stop = (
            self.button("Run", self._start, "primary"),
            self.button("Stop", self._stopping.set, "danger"),
        )
        self.estimate, self.progress = self.view(), self.view()
        self._options = box("row", self.tag, self.limit, self.repeats)
        self._budget = box("row", self.budget, self.writer)
        launch = box("row launch", self.start, self.stop, self.estimate, self.progress)
        return [
            self.picker,
            self.choices,
            self._options,
            self._budget,
            self.holding,
            launch,
            self.notice,
            self.heat_map,
        ]

    def refresh(self) -> None:
        suite, running, is_improving = self.suite, self.state.running, self._mode == "Improve"
        self.picker.refresh()
        modes = (
            el("button", name, data_do="mode", data_value=name, aria_selected=name == self._mode) for name in MODES
        )
        variants = (
            action(name, "variant", name, look="toggle", aria_pressed=name not in self._left_out)
            for name in suite.variants
        )
        none_yet = not suite.variants and hint("Add a wording to compare it with.")
        self.choices.show(
            el("div.actions", el("div.segments", modes), hint(MODES[self._mode])),
            not is_improving
            and el("div.actions", el("span.caption", "Variants"), chip(BASELINE, "fixed"), variants, none_yet),
        )
        held = len(suite.samples) - len(labels.in_sight(suite))
        about = f"{counted(held, 'sample')} held out of sight." if held else "Keep some samples unseen, to confirm on."
        self.holding.show(
            el(
                "div.actions",
                hint(about),
                action("Bring them back" if held else "Hold out a third", "hold", look="quiet"),
            )
        )
        tags = sorted({tag for sample in suite.samples for tag in sample.tags} - {HELD_OUT})
        if self.tag.options != (options := (("All", ""), *((f"Tagged {tag}", tag) for tag in tags))):
            with self.filling():
                chosen, self.tag.options = self.tag.value, options
                self.tag.value = chosen if chosen in tags else ""
        for widget, shown in [
            (self._options, not is_improving),
            (self._budget, is_improving),
            *((each, running) for each in (self.stop, self.progress)),
            *((each, not running) for each in (self.start, self.estimate)),
        ]:
            reveal(widget, shown)
        self.heat_map.refresh()
        if not running and not self._is_pricing and self._priced != self._order:
            self._is_pricing = True
            self.estimate.show(hint("Counting the calls…"))
            self.in_background(self._price)

    @property
    def _order(self) -> Order:
        variants = [name for name in self.suite.variants if name not in self._left_out]
        numbers = self.limit.value, self.repeats.value, self.budget.value
        return Order(
            self._mode, self.suite, self.state.model, variants, self.tag.value, *numbers, self.writer.value.strip()
        )

    def _choose(self, mode: str) -> None:
        self._mode = mode

    def _toggle(self, name: str) -> None:
        self._left_out ^= {name}

    def _hold(self, _: str) -> None:
        suite = self.suite
        is_holding = len(labels.in_sight(suite)) < len(suite.samples)
        held = set() if is_holding else {sample.id for sample in suite.split(HELD_SHARE)[1].samples}
        if not held and not is_holding:
            raise ParamlabError("There are too few labelled samples to hold any out.")
        self.state.change(
            suite.with_samples(
                replace(each, tags=(*(tag for tag in each.tags if tag != HELD_OUT), *[HELD_OUT] * (each.id in held)))
                for each in suite.samples
            )
        )

    def _price(self) -> None:
        """Checking and hashing a large suite takes seconds, so one worker does it, for the latest choices only."""
        with self.state.lock:
            order = self._order
        try:
            plan = order._replace(variants=[]).plan() if order.mode == "Improve" else order.plan()
            price = str(plan.estimate())
            if order.mode == "Improve":
                price = f"It takes about five times a run of the baseline, unless the budget is lower. One run: {price}"
            self.estimate.show(el("p", price), (el("div.finding.warn", each) for each in cautions(plan)))
        except ParamlabError as error:
            self.estimate.show(el("div.finding.bad", str(error)))
        finally:
            with self.state.lock:
                self._priced, self._is_pricing = None if self.state.running else order, False
                if self.layout.display != "none":
                    self.refresh()

    def _start(self) -> None:
        if self.state.running:
            return
        order = self._order
        self._stopping.clear()
        self.progress.show(hint("Starting…"))
        self._priced = None  # by the end, what is new will be cached
        self.state.running = True
        self.in_background(lambda: self._work(order))

    def _work(self, order: Order) -> None:
        try:
            (self._improve if order.mode == "Improve" else self._run)(order)
        finally:
            with self.state.lock:
                self.state.running = False

    def _run(self, order: Order) -> None:
        runner = finished(order.plan(), None, lambda runner: self._watch(runner, is_shown=True))
        if runner.done:
            self._publish(Run(runner.record()), is_final=True)
        if runner.error:
            raise runner.error

    def _improve(self, order: Order) -> None:
        model, watch = order.model, partial(self._watch, is_shown=False)
        writer = (
            Model(order.writer, base_url=model.endpoint or None, api_key_env=model.key_name) if order.writer else None
        )
        found = improve(order.suite, model, writer=writer, budget=order.budget or None, progress=watch)
        with self.state.lock:
            if found.edits:
                self.state.change(self.suite.with_variant(NAME, found.edits))
            self._publish(found.run, is_final=True)

    def _watch(self, runner: Runner, *, is_shown: bool) -> None:
        shown, due = 0, monotonic()
        while not runner.wait(0.15):
            if self._stopping.is_set():
                runner.stop("It was stopped.")
            done, total = runner.done, runner.total
            count = f"{done:,} of {total:,} replies" if runner.new_calls else waiting_for(runner.plan.models[0])
            bar = el("progress.progress", value=done, max=total)
            self.progress.show(el("div.actions", bar, hint("Stopping…" if self._stopping.is_set() else count)))
            if is_shown and done > shown and (began := monotonic()) > due:
                self._publish(Run(runner.record()), is_final=False)
                # Scoring gets a fifth of the time at most, so that a large run leaves the kernel usable.
                shown, due = done, monotonic() + max(0.5, 4 * (monotonic() - began))

    def _publish(self, run: Run, *, is_final: bool) -> None:
        _ = run.analysis.accuracy, run.analysis.comparison, run.analysis.misses  # worked out here, so no click waits
        with self.state.lock, self.state.hold_trait_notifications():
            self.state.run, self.state.running = run, not is_final
