"""What the Run and Results tabs both show of a run: its decision, the ways to act on that, and its heat map."""

from typing import Any

from toolkit.report import Run, html
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite
from toolkit.widgets.markup import Html, act, button, el, hint, joined
from toolkit.widgets.page import LARGE, Page
from toolkit.widgets.standing import Standing, winner, with_winner
from toolkit.widgets.state import Remembered, State


class OutcomePage(Page):
    """A page whose value is the latest run."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._decision, self._grid = Remembered(_decision), Remembered(_grid)

    @property
    def value(self) -> Any:
        return self.state.results()[0]

    def assign(self, value: Run | None) -> None:
        self.state.show(value)

    def in_view(self) -> tuple[Run | None, Standing]:
        return self.value, self.state.standing

    def so_far(self) -> Html:
        """It stands in for the decision, since a verdict that is looked for again and again turns up by luck."""
        run, _ = self.in_view()
        is_growing = self.state.running and run and run is self.value and run.record.stopped
        return el("p.conclusion", "So far. Wait for the end before you trust a difference.") if is_growing else Html()

    def decision(self) -> Html:
        run, standing = self.in_view()
        if not run or self.so_far():
            return Html()
        shown = self._decision(run, self.state.suite)
        return el("div.stack.tight.decision", shown, self._ways(run, standing), _remarks(standing), data_name="said")

    def heat_map(self) -> Html:
        run, standing = self.in_view()
        if not run:
            return Html()
        places = [(cell.arm, cell.parameter) for cell in run.report.cells]
        chosen = {"data_chosen_cell": self.state.cell in places and places.index(self.state.cell)}
        grid = LARGE, self._grid(run, standing), LARGE
        return el("div.heat", grid, do=act(self._select), data_large=True, data_name="heat", **chosen)

    def _ways(self, run: Run, standing: Standing) -> Any:
        if self.state.running:
            return None
        if run.decision.action != "ship":
            return self.state.tabs.current == "Run" and el("div.actions", button("See the results", self._open_results))
        into_source = bool(self.state.tabs.current) and button("Adopt into source…", self._adopt_into_source, id(run))
        if standing.has_shipped:
            return into_source and el("div.actions", into_source)
        return el(
            "div.actions",
            button(f"Adopt {winner(run)}", self._adopt, id(run), look="primary", title="Make it the suite's baseline"),
            into_source,
            self.state.tabs.current == "Run" and button("See the wording", self._open_results),
            bool(run.record.design.winners_name)
            and [button("Combine the winners in a new variant", self._combine, id(run)), hint("To run them together.")],
        )

    def _offering_winner(self) -> tuple[Suite, str]:
        """The suite with a variant of just the edits that won. The one of that name may have been edited since."""
        run: Any = self.in_view()[0]
        suite, edits = self.state.suite, run.decision.edits
        name = suite.free_name(winner(run), edits)
        return suite if name in suite.variants else suite.with_variant(name, edits), name

    def _adopt(self, _run: int) -> None:
        suite, name = self._offering_winner()
        self.state.change(suite.adopt(name))
        self.say(f"{name} is now the baseline, as an unsaved edit.")

    def _adopt_into_source(self, _run: int) -> None:
        run, standing = self.in_view()
        if run and standing.has_shipped:
            self.state.adopt_into_source(winner(run), with_winner(run))
            return
        suite, name = self._offering_winner()
        if suite is not self.state.suite:
            self.state.change(suite)
        self.state.adopt_into_source(name)

    def _combine(self, _run: int) -> None:
        suite, name = self._offering_winner()
        if suite is self.state.suite:
            self.say(f"The variant {name} has these wordings already.")
        else:
            self.state.change(suite)
            self.say(f"Added the variant {name}. It has not been run yet.")

    def _select(self, number: int) -> None:
        run, _ = self.in_view()
        if run and number < len(cells := run.report.cells):  # the run may have changed since the click
            self.state.cell = cells[number].arm, cells[number].parameter
            self.aim(".wb-misses-card")
            self._open_results()

    def _open_results(self) -> None:
        """At the run that this page shows."""
        run, _ = self.in_view()
        self.state.recalled = None if run is self.value else run
        if self.state.tabs.current:
            self.state.tabs.open("Results")


def _decision(run: Run, suite: Suite) -> Html:
    return el("div.paramlab", Html(html.decision(run.report, hidden=suite.held_out)))


def _grid(run: Run, standing: Standing) -> Html:
    """Marks tell some columns from the others. They would only hide a result that is past as a whole."""
    marked = standing.outdated
    if standing.adopted or marked == set(run.record.variants):
        marked = set()
    elif BASELINE in marked:
        marked = marked | {run.record.design.pool(BASELINE)}
    return el("div.paramlab", Html(html.heat_map(run.report, marked)))


def _remarks(standing: Standing) -> Html:
    if standing.adopted:
        edits = el("div.finding.good", f"Adopted: {standing.adopted}. The baseline in this result is the one before.")
    else:
        names = ", ".join(sorted(standing.outdated))
        edits = el(
            "div.finding.warn", f"Outdated by your edits: {names}. Run again for a new result; this one is kept."
        )
    labels = el("div.finding.warn", f"These figures are from the labels as they were. {standing.why_not_rescored}")
    return joined(bool(standing.adopted or standing.outdated) and edits, bool(standing.why_not_rescored) and labels)
