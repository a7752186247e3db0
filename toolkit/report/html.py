"""The pieces of HTML that the report, notebooks and widgets share."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from toolkit.files import Json, to_json
from toolkit.report import text
from toolkit.report.conclusion import conclusion, to_ship
from toolkit.report.grid import Cell, grids
from toolkit.report.notes import notes, warning
from toolkit.report.phrases import chance, points
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.gate import Gate
from toolkit.scoring.tally import SUMMARY_ROWS

ASSETS = Path(__file__).with_name("assets")


class Wording(NamedTuple):
    variant: str
    path: str
    diff: Markup
    keywords: str


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["chance"] = chance
    environment.filters.update(points=points, percent=lambda share: "–" if share is None else f"{share:.0%}")
    environment.globals.update(SUMMARY_ROWS=SUMMARY_ROWS, LEGEND=text.LEGEND)
    return environment


@cache
def style() -> str:
    """The CSS for everything inside an element of class `paramlab`."""
    return (ASSETS / "style.css").read_text(encoding="utf-8")


def cells(analysis: Analysis) -> list[Cell]:
    """The heat map's cells, in the order of their `data-cell` numbers."""
    return [cell for grid in grids(analysis) for row in grid.rows.values() for cell in row if cell]


def heat_map(analysis: Analysis) -> str:
    return templates().get_template("heat_map.html").render(grids=grids(analysis))


def word_diff(old: str, new: str) -> Markup:
    before, after = (re.findall(r"\s+|\w+|[^\w\s]", side) for side in (old, new))
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    if matcher.ratio() < 0.4:  # a rewrite reads better whole than in splinters
        return Markup("<del>{}</del> <ins>{}</ins>").format(old, new)
    parts = []
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        form = "{1}" if action == "equal" else "<del>{0}</del><ins>{1}</ins>"
        parts.append(Markup(form).format("".join(before[start:end]), "".join(after[new_start:new_end])))
    return Markup("").join(parts)


def fragment(analysis: Analysis) -> str:
    """What a notebook shows for a run."""
    return templates().get_template("fragment.html").render(headline(analysis, None, redact=False))


def headline(analysis: Analysis, gate: Gate | None, *, redact: bool) -> Json:
    return {
        "style": Markup(style()),
        "conclusion": conclusion(analysis, gate),
        "to_ship": {} if redact else to_ship(analysis, gate),
        "warning": warning(analysis, redact=redact),
        "notes": list(notes(analysis, gate)),
        "grids": grids(analysis),
    }


def wordings(analysis: Analysis, *, redact: bool) -> Iterator[Wording]:
    """Any description may quote a sample, even one that this run does not hold. So `redact` only names what changed."""
    before = {path: tool.description_at(path) for tool in analysis.suite.tools for path in tool.paths}
    for name, variant in analysis.suite.variants.items():
        for path, edit in variant.edits.items():
            old, keywords = before.get(path, ""), {key: value for key, value in edit.items() if key != "description"}
            if redact:
                yield Wording(name, path, Markup(), ", ".join(edit))
            else:
                diff = word_diff(old, edit.get("description", old) or "")
                yield Wording(name, path, diff, to_json(keywords) if keywords else "")
