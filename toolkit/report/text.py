"""A run as text: for the terminal, and as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence

from toolkit.errors import printable
from toolkit.files import Json
from toolkit.report import effects, summary
from toolkit.scoring.analysis import Analysis

LEGEND = "▲ better and ▼ worse than the baseline, by more than luck."
Rows = list[list[str]]


def _grid(grid: summary.Grid) -> Rows:
    body = ([name, grid.n(name), *(str(cell or "") for cell in cells)] for name, cells in grid.rows.items())
    return [[grid.model, "n", *grid.variants], *body]


def changes(cells: Sequence[Json]) -> Rows:
    """The comparisons that reached a verdict."""
    several = len({cell["model"] for cell in cells}) > 1
    rows = [
        [
            " ".join(filter(None, [cell["model"] if several else "", cell["variant"], cell.get("changed")])),
            cell["parameter"],
            cell["verdict"],
            f"{summary.points(cell['delta'])} ({summary.points(cell['low'])} to {summary.points(cell['high'])})",
            f"{cell['fixed']}/{cell['broken']}",
            summary.chance(cell["p"]),
            cell["note"],
        ]
        for cell in cells
        if cell["verdict"] in ("better", "worse")
    ]
    return [["variant", "parameter", "verdict", "points", "fixed/broken", "p", ""], *rows] if rows else []


def _tables(analysis: Analysis, older: Sequence[Json] | None) -> Iterator[tuple[str, Rows]]:
    for grid in summary.grids(analysis):
        yield "", _grid(grid)
    yield LEGEND, changes(analysis.comparison)
    if older is not None:
        yield "Against the older run:", changes(older) or [["No change is more than luck."]]
    found = [[row["model"], row["variant"], f"{row['same_documents']:.0%}"] for row in effects.retrieval(analysis)]
    yield "", found and [["model", "variant", "finds the same documents"], *found]


def aligned(rows: Rows) -> str:
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def plain(analysis: Analysis, older: Sequence[Json] | None = None, *, redact: bool = False) -> str:
    parts = [f"{title}\n{aligned(rows)}".lstrip("\n") for title, rows in _tables(analysis, older) if rows]
    words = [summary.conclusion(analysis), "\n".join(summary.notes(analysis)), summary.warning(analysis, redact=redact)]
    return "\n\n".join([*parts, *map(printable, filter(None, words))])


def _escaped(text: str) -> str:
    text = re.sub(
        r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])",
        r"\\\g<0>",
        printable(text).replace("\n", " ").replace("&", "&amp;"),
    )
    return text.replace("<", "&lt;").replace("@", "@&#8203;").replace("://", ":&#8203;//")  # no tags, mentions or links


def markdown(analysis: Analysis, older: Sequence[Json] | None = None, *, redact: bool = False) -> str:
    parts = [f"## Tool parameters: {_escaped(analysis.suite.name)}", _escaped(summary.conclusion(analysis))]
    if warning := summary.warning(analysis, redact=redact):
        parts.append(f"**{_escaped(warning)}**")
    for title, rows in _tables(analysis, older):
        if rows:
            lines = [f"| {' | '.join(map(_escaped, row))} |" for row in rows]
            parts += [title, "\n".join([lines[0], "| --- " * len(rows[0]) + "|", *lines[1:]])]
    parts.append("\n".join(f"- {_escaped(note)}" for note in summary.notes(analysis)))
    return "\n\n".join(filter(None, parts)) + "\n"
