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
from toolkit.report import summary, text
from toolkit.scoring.analysis import Analysis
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
    environment.filters["chance"] = summary.chance
    environment.filters.update(points=summary.points, percent=lambda share: "–" if share is None else f"{share:.0%}")
    environment.globals.update(SUMMARY_ROWS=SUMMARY_ROWS, LEGEND=text.LEGEND)
    return environment


@cache
def style() -> str:
    """The CSS for everything inside an element of class `paramlab`."""
    return (ASSETS / "style.css").read_text(encoding="utf-8")


def cells(analysis: Analysis) -> list[summary.Cell]:
    """The heat map's cells, in the order of their `data-cell` numbers."""
    return [cell for grid in summary.grids(analysis) for row in grid.rows.values() for cell in row if cell]


def heat_map(analysis: Analysis) -> str:
    return templates().get_template("heat_map.html").render(grids=summary.grids(analysis))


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


def fragment(analysis: Analysis, *, with_wordings: bool = False) -> str:
    """What a notebook shows for a run."""
    changed = list(wordings(analysis, redact=False)) if with_wordings else []
    return templates().get_template("fragment.html").render(headline(analysis, redact=False), wordings=changed)


def headline(analysis: Analysis, *, redact: bool) -> Json:
    return {
        "style": Markup(style()),
        "conclusion": summary.conclusion(analysis),
        "warning": summary.warning(analysis, redact=redact),
        "notes": list(summary.notes(analysis)),
        "grids": summary.grids(analysis),
    }


def wordings(analysis: Analysis, *, redact: bool) -> Iterator[Wording]:
    if redact and analysis.record.remarks:  # wordings that were proposed from the samples quote their values
        return
    before = {path: tool.description_at(path) for tool in analysis.suite.tools for path in tool.paths}
    for name, variant in analysis.suite.variants.items():
        for path, edit in variant.edits.items():
            old, keywords = before.get(path, ""), {key: value for key, value in edit.items() if key != "description"}
            shown = ", ".join(keywords) if redact else to_json(keywords) if keywords else ""
            yield Wording(name, path, word_diff(old, edit.get("description", old) or ""), shown)
