"""A run as HTML: the whole report, and the pieces that notebooks and widgets show."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from toolkit.files import Json, to_json
from toolkit.report import summary, tables, text
from toolkit.schema.variant import BASELINE
from toolkit.scoring import diagnosis
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.tally import SUMMARY_ROWS

_ASSETS = Path(__file__).with_name("assets")
MISSES_BYTES = 2_500_000  # keeps the report small enough to send
LONGEST_TEXT = 1200
MOST_ROWS = 300


class Wording(NamedTuple):
    variant: str
    path: str
    diff: Markup
    keywords: str


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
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
    return (_ASSETS / "style.css").read_text(encoding="utf-8")


def cells(analysis: Analysis) -> list[summary.Cell]:
    """The heat map's cells, in the order of their `data-cell` numbers."""
    return [cell for grid in summary.grids(analysis) for row in grid.rows.values() for cell in row if cell]


def heat_map(analysis: Analysis) -> str:
    return _templates().get_template("heat_map.html").render(grids=summary.grids(analysis))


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


def fragment(analysis: Analysis, *, wordings: bool = False) -> str:
    """What a notebook shows for a run."""
    changed = list(_wordings(analysis, redact=False)) if wordings else []
    return _templates().get_template("fragment.html").render(_headline(analysis, redact=False), wordings=changed)


def page(analysis: Analysis, older: Sequence[Json] | None, *, redact: bool) -> str:
    script = (_ASSETS / "report.js").read_text(encoding="utf-8")
    comparisons = {"Each variant against the baseline": analysis.comparison}
    comparisons |= {f"Each model against {analysis.models[0]}": analysis.between_models()}
    comparisons |= {"Against the older run": list(older or ())}
    problems, misses, is_cut = _misses(analysis, redact=redact)
    return (
        _templates()
        .get_template("report.html")
        .render(
            _headline(analysis, redact=redact),
            analysis=analysis,
            record=analysis.record,
            redact=redact,
            script=Markup(script),
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            comparisons={title: _by_contrast(table) for title, table in comparisons.items() if table},
            wordings=list(_wordings(analysis, redact=redact)),
            cells=cells(analysis),
            problems=problems,
            misses=misses,
            is_cut=is_cut,
            suspects=[] if redact else [_clipped(row) for row in diagnosis.suspect_labels(analysis)][:MOST_ROWS],
            tags={} if redact else _by_tag(analysis),
            confusion=_confusion(analysis) if len(analysis.suite.tools) > 1 else [],
            retrieval=list(tables.retrieval(analysis)),
            usage=list(tables.usage(analysis)),
        )
    )


def _headline(analysis: Analysis, *, redact: bool) -> Json:
    return {
        "style": Markup(style()),
        "conclusion": summary.conclusion(analysis),
        "warning": summary.warning(analysis, redact=redact),
        "notes": list(summary.notes(analysis)),
        "grids": summary.grids(analysis),
    }


def _by_contrast(table: list[Json]) -> dict[str, list[Json]]:
    """A large table keeps only the rows that say something; the CSV file has them all."""
    if len(table) > MOST_ROWS:
        table = [
            cell
            for cell in table
            if cell["verdict"] != "unclear" or cell["parameter"] in SUMMARY_ROWS or (cell["edited"] and cell["delta"])
        ]
    groups = defaultdict(list)
    for cell in table[: 5 * MOST_ROWS]:
        groups[" · ".join(filter(None, [cell["variant"], cell.get("changed"), cell["model"]]))].append(cell)
    return groups


def _wordings(analysis: Analysis, *, redact: bool) -> Iterator[Wording]:
    if redact and analysis.record.remarks:  # wordings that were proposed from the samples quote their values
        return
    before = {path: tool.description_at(path) for tool in analysis.suite.tools for path in tool.paths}
    for name, variant in analysis.suite.variants.items():
        for path, edit in variant.edits.items():
            old, keywords = before.get(path, ""), {key: value for key, value in edit.items() if key != "description"}
            shown = ", ".join(keywords) if redact else to_json(keywords) if keywords else ""
            yield Wording(name, path, word_diff(old, edit.get("description", old) or ""), shown)


def _misses(analysis: Analysis, *, redact: bool) -> tuple[list[Json], list[Json], bool]:
    """Each cell's kinds of miss, and the misses themselves: some of every kind, and all while there is room."""
    problems, queues = [], []
    for number, (arm, figures, _) in enumerate(cells(analysis)):
        row = figures["parameter"]
        for problem, found in diagnosis.kinds(analysis.misses.get(arm, {}).get(row, []), redact=redact).items():
            example = (
                None if redact or row in SUMMARY_ROWS else _clipped(tables.miss(analysis, arm, row, problem, found[0]))
            )
            problems.append(
                {
                    "cell": number,
                    "arm": arm,
                    "parameter": row,
                    "problem": problem,
                    "count": len(found),
                    "example": example,
                }
            )
            queues.append((number, arm, row, problem, found))
    listed, room = [], 0 if redact else MISSES_BYTES
    for turn in range(MISSES_BYTES):
        if room <= 0 or not (queues := [queue for queue in queues if len(queue[-1]) > turn]):
            break
        for number, arm, row, problem, found in queues:
            if room > 0:
                listed.append({"cell": number, **_clipped(tables.miss(analysis, arm, row, problem, found[turn]))})
                room -= 250 + len(Markup.escape("".join(map(str, listed[-1].values()))).encode(errors="replace"))
    weak = [each for each in problems if each["parameter"] not in SUMMARY_ROWS[1:2]]
    weak.sort(key=lambda each: (each["arm"].variant != BASELINE, -each["count"]))
    kept = sorted(weak[:MOST_ROWS], key=lambda each: (each["parameter"] in SUMMARY_ROWS, each["cell"]))
    listed.sort(key=lambda each: (each["parameter"] in SUMMARY_ROWS, each["cell"], each["problem"]))
    return kept, listed, len(listed) < sum(each["count"] for each in problems)


def _clipped(row: Json) -> Json:
    def clip(value: Any) -> str:
        shown = "(not given)" if value is None else value if isinstance(value, str) else to_json(value)
        return shown if len(shown) <= LONGEST_TEXT else f"{shown[: LONGEST_TEXT // 3]} … {shown[-LONGEST_TEXT // 2 :]}"

    return {name: clip(value) for name, value in row.items()}


def _by_tag(analysis: Analysis) -> dict[str, dict[str, Json]]:
    table: dict[str, dict[str, Json]] = defaultdict(dict)
    for row in analysis.by_tag:
        if row["parameter"] == SUMMARY_ROWS[1]:
            table[row["tag"]][" · ".join([row["variant"], *([row["model"]] if analysis.models[1:] else [])])] = row
    return dict(list(table.items())[:MOST_ROWS])


def _confusion(analysis: Analysis) -> list[Json]:
    return sorted(tables.confusion(analysis), key=lambda row: (row["expected"] == row["called"], -row["count"]))[
        :MOST_ROWS
    ]
