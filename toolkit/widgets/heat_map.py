"""The report's heat map, with the selected cell and the outdated ones marked."""

import re

from toolkit.report import Run, html, summary
from toolkit.schema.variant import BASELINE
from toolkit.widgets.markup import Html, el, from_report, joined
from toolkit.widgets.state import State
from toolkit.widgets.view import View


class HeatMap(View):
    """A click on a cell opens it in the results."""

    def __init__(self, state: State) -> None:
        super().__init__({"cell": self._select})
        self.state = state
        self._drawn: tuple[Run, str, Html] | None = None

    def refresh(self) -> None:
        run, outdated = self.state.results()
        if not run:
            self.show()
            return
        if not self._drawn or self._drawn[0] is not run:
            self._drawn = run, html.heat_map(run.analysis), self._headline(run)

        def marked(found: re.Match[str]) -> str:
            cell = self.state.cells[int(found[1])]
            name = cell.arm.variant if cell.arm.variant in run.suite.variants else BASELINE
            return f"{found[0]}{' data-outdated' * (name in outdated)}{' data-chosen' * (key(cell) == self.state.cell)}"

        names = ", ".join(name for name in run.record.variants if name in outdated)
        self.show(
            self._drawn[2],
            names and el("div.finding.warn", f"Outdated by your edits: {names}. Run again to bring it up to date."),
            el("div.heat", from_report(re.sub(r'data-cell="(\d+)"', marked, self._drawn[1]))),
        )

    def _headline(self, run: Run) -> Html:
        if self.state.running and run.errors:  # a verdict that is looked for again and again turns up by luck
            return el("p.conclusion", "So far. Wait for the end before you trust a difference.")
        warning = summary.warning(run.analysis)
        return joined(el("p.conclusion", run.conclusion), warning and el("div.finding.bad", warning))

    def _select(self, number: str) -> None:
        with self.state.lock, self.state.hold_trait_notifications():
            for cell in self.state.cells[int(number) :][:1]:
                self.state.cell, self.state.tab = key(cell), "Results"


def key(cell: summary.Cell) -> tuple[object, ...]:
    """What names a cell from one run to the next."""
    return cell.arm, cell.figures["parameter"]
