"""All that was chosen on the Run tab, so that a worker never reads a control."""

from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.experiments.improving import Improvement, at_most, improve
from toolkit.experiments.running import Watch, cautions
from toolkit.experiments.sweeping import sweep_plan
from toolkit.models import Model
from toolkit.runs.plan import Plan
from toolkit.suite import Suite
from toolkit.widgets import labels

MODES = {
    "Compare": "Each variant meets each sample, and is compared with the baseline.",
    "Sweep": "Finds the best wording of each parameter, testing several parameters in the same calls.",
    "Improve": "Proposes wordings from the misses, tries them, and confirms the best on held-out samples.",
    "Confirm": "Runs the held-out samples alone. Do it once, when you have settled on a wording.",
}


class Order(NamedTuple):
    mode: str
    suite: Suite
    model: Model
    variants: list[str]
    tag: str
    limit: int | None
    repeats: int
    budget: int | None
    writer: str
    strict: bool
    max_cost: float | None

    def plan(self) -> Plan:
        visible = labels.in_sight(self.suite)
        if self.mode == "Confirm" and len(visible) == len(self.suite.samples):
            raise ParamlabError("No sample is held out yet.")
        part = self.suite.split()[1] if self.mode == "Confirm" else self.suite.with_samples(visible)
        part = part.select(variants=self.variants, tags=[self.tag] if self.tag else [], limit=self.limit)
        make = sweep_plan if self.mode == "Sweep" else Plan
        return make(part, self.model, repeats=self.repeats, strict=self.strict)

    def price(self) -> tuple[str, list[str]]:
        """What it will cost, and what is worth knowing first."""
        if self.mode == "Improve":
            return at_most(self.suite, self.model, has_writer=bool(self.writer), budget=self.budget), []
        plan = self.plan()
        return str(plan.estimate()), [*cautions(plan), *plan.offers.losses[:5]]

    def improve(self, watch: Watch) -> Improvement:
        writer = self.model.beside(self.writer) if self.writer else None
        limits: dict[str, Any] = {"budget": self.budget, "max_cost": self.max_cost}
        return improve(self.suite, self.model, writer=writer, strict=self.strict, progress=watch, **limits)
