"""A report as text: for the terminal, and as Markdown for a pull request."""

import re
from collections.abc import Iterator

from toolkit.errors import printable
from toolkit.report.contents import Report
from toolkit.report.headline import Headline, Point
from toolkit.report.summary import chance, points
from toolkit.scoring.analysis import Figures
from toolkit.scoring.statistics import WHOLE_CALL
from toolkit.words import listing

LEGEND = "▲ better and ▼ worse than the baseline, by more than luck."
SIGNS = {"better": "▲", "worse": "▼", "untested": "∅"}
_MEANS_MARKDOWN = re.compile(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])")  # an underscore within a word does not
_OPENS_BLOCK = re.compile(r"^(\d+(?=[.)] )|(?=[-+] |>))(.)")  # a list or a quotation

Table = list[list[str]]  # the head, and then the rows


def plain(report: Report) -> str:
    headline = report.headline()
    parts = [_lines([headline.title, *headline.reasons, headline.basis]), _lines([headline.warning])]
    for heading, items in _sections(headline):
        parts.append(_lines([heading, *(f"{'    ' if is_inner else '  '}{point}" for is_inner, point in items)]))
    parts += [f"{title}\n{_aligned(table)}".lstrip("\n") for title, table in _titled_tables(report)]
    parts.append(_lines(_notes(report)))
    return "\n\n".join(filter(None, parts))


def _lines(lines: list[str]) -> str:
    """A line break in someone's text is indented, so that it cannot pass for a line of ours."""
    return "\n".join(printable(line).replace("\n", "\n      ") for line in lines if line)


def _sections(headline: Headline) -> Iterator[tuple[str, list[tuple[bool, Point]]]]:
    """Each heading with its points, and whether each lies within the one before."""
    for heading, own in headline.points.items():
        yield heading, [(False, point) for point in own]
    if headline.wordings:
        items = []
        for wording in headline.wordings:
            items += [(False, Point(wording.path)), *((True, Point(*line)) for line in wording.lines)]
        yield headline.wordings_heading, items
    if example := headline.example:
        yield example.heading, [(False, Point(f"{who}:", what)) for who, what in example.lines]


def _notes(report: Report) -> list[str]:
    legend = " ".join(f"{name}: {meaning}" for name, meaning in report.legend.items())
    return (
        [f"A cell is the share of samples that the model got right. {legend}", *report.notes]
        if legend
        else report.notes
    )


def _aligned(table: Table) -> str:
    table = [[printable(cell).replace("\n", " ") for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def markdown(report: Report) -> str:
    headline = report.headline()
    parts = [f"## {_escaped(headline.title)}", _escaped(" ".join(headline.reasons)), _escaped(headline.basis)]
    if headline.warning:
        parts.append(f"**{_escaped(headline.warning)}**")
    for heading, items in _sections(headline):
        bullets = (f"{'  ' * inner}- **{_escaped(point.subject)}** {_escaped(point.rest)}" for inner, point in items)
        parts += [f"### {_escaped(heading)}", "\n".join(map(str.rstrip, bullets))]
    parts.append(f"### Tool parameters: {_escaped(report.analysis.suite.name)}")
    for title, table in _titled_tables(report):
        head, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in table)
        parts += [title, "\n".join([head, "| --- " * len(table[0]) + "|", *rows])]
    parts.append("\n".join(f"- {_escaped(note)}" for note in _notes(report)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    text = _MEANS_MARKDOWN.sub(r"\\\g<0>", printable(text).replace("\n", " ").replace("&", "&amp;"))
    text = _OPENS_BLOCK.sub(r"\1\\\2", text.strip()).replace("www.", "www&#8203;.")
    return text.replace("<", "&lt;").replace("@", "@&#8203;").replace("://", ":&#8203;//")  # no tags, mentions or links


def _titled_tables(report: Report) -> list[tuple[str, Table]]:
    """Those that have any rows."""
    titled = []
    for grid in report.grids:
        rows = ([name, grid.n(name), *map(cell_text, cells)] for name, cells in grid.rows.items())
        titled.append(("", [[grid.model, "n", *grid.variants], *rows]))
    titled += [(LEGEND, _verdicts(report)), ("Against the older run:", against(report))]
    searches = [[row["model"], row["variant"], f"{row['same_documents']:.0%}"] for row in report.retrieval]
    titled.append(("", [["model", "variant", "finds the same documents"], *searches]))
    return [(title, table) for title, table in titled if len(table) > 1]


def sign(cell: Figures) -> str:
    return SIGNS.get(cell.change.verdict, "") if cell.change and cell.accuracy is not None else ""


def cell_text(cell: Figures | None) -> str:
    if not cell:
        return ""
    return "untested" if cell.accuracy is None else f"{cell.accuracy:.0%} {sign(cell)}".strip()


def _verdicts(report: Report) -> Table:
    table = [["variant", "parameter", "verdict", "points", "fixed/broken", "p", ""]]
    for row in report.analysis.comparison:
        if row.is_decided:
            name = " ".join([row.arm.model, *row.arm.names] if len(report.analysis.models) > 1 else row.arm.names)
            size = f"{points(row.delta)} ({points(row.low)} to {points(row.high)})"
            table.append([name, row.parameter, row.verdict, size, f"{row.fixed}/{row.broken}", chance(row.p), row.note])
    return table


def against(report: Report) -> Table:
    """The whole call, and every row in which a sample broke or that has a verdict."""
    table = [["variant", "parameter", "older", "now", "paired", "verdict", "p", "broke"]]
    for row in report.against():
        if row["parameter"] == WHOLE_CALL or row["broke"] or row["verdict"] == "better":
            name = f"{row['model']} {row['variant']}" if len(report.analysis.models) > 1 else row["variant"]
            figures = f"{row['before']:.0%}", f"{row['after']:.0%}", f"{row['n']:,}"
            table.append([name, row["parameter"], *figures, row["verdict"], chance(row["p"]), listing(row["broke"], 8)])
    return table
