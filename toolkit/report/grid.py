"""A run's table of parameter by variant."""

from collections import defaultdict
from typing import NamedTuple

from toolkit.files import Json
from toolkit.scoring.analysis import Analysis, Arm

SIGNS = {"better": "▲", "worse": "▼", "untested": "∅"}


class Cell(NamedTuple):
    arm: Arm
    figures: Json  # its row of accuracy.csv
    change: Json | None  # its row of comparison.csv

    @property
    def sign(self) -> str:
        return SIGNS.get(self.change["verdict"], "") if self.change and self.is_tested else ""

    @property
    def is_tested(self) -> bool:
        return self.figures["accuracy"] is not None

    def __str__(self) -> str:
        if not self.is_tested:
            return "untested"
        return f"{self.figures['accuracy']:.0%}{f' {self.sign}' if self.sign else ''}"


class Grid(NamedTuple):
    """One model's table of parameter by variant."""

    model: str
    variants: list[str]
    rows: dict[str, list[Cell | None]]

    def n(self, row: str) -> str:
        counts = sorted({cell.figures["n"] for cell in self.rows[row] if cell})
        return f"{counts[0]}-{counts[-1]}" if len(counts) > 1 else str(counts[0])


def grids(analysis: Analysis) -> list[Grid]:
    changes = {(Arm.of(row), row["parameter"]): row for row in analysis.comparison}
    cells: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for figures in analysis.accuracy:
        arm, row = Arm.of(figures), figures["parameter"]
        name = row if arm.changed in ("", row) else f"{row} under {arm.changed}"
        cells[arm.model][name, arm.variant] = Cell(arm, figures, changes.get((arm, row)))
    order = {row: place for place, row in enumerate(analysis.rows)}
    found = []
    for model, table in cells.items():
        variants = list(dict.fromkeys(variant for _, variant in table))
        names = dict.fromkeys(name for name, _ in sorted(table, key=lambda key: order[table[key].figures["parameter"]]))
        found.append(Grid(model, variants, {name: [table.get((name, each)) for each in variants] for name in names}))
    return found
