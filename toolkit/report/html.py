"""A report as HTML: one page that opens offline, and the pieces of it that notebooks and widgets show."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from functools import cache
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from toolkit.files import Json, to_json
from toolkit.report import tables, text
from toolkit.report.contents import Problem, Report
from toolkit.report.summary import chance, points
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Figures
from toolkit.scoring.statistics import SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import Change

ASSETS = Path(__file__).with_name("assets")

# These keep the page small enough to send.
MISSES_BYTES = 2_500_000
MARKUP_BYTES = 250  # around one miss
LONGEST_TEXT = 1200
MOST_ROWS, MOST_CHANGES = 300, 1500

MOST_WORDS_COMPARED = 1000  # exactly, which takes time by their square


@cache
def style() -> str:
    """The CSS for everything inside an element of class `paramlab`."""
    return (ASSETS / "style.css").read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(chance=chance, points=points, cell_text=text.cell_text)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.0%}"
    environment.filters["breakable"] = lambda path: Markup(".<wbr>").join(path.split("."))
    environment.globals.update(SUMMARY_ROWS=SUMMARY_ROWS, LEGEND=text.LEGEND, style=Markup(style()), marked=_marked)
    return environment


def _differences(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts in step, as runs of words that are equal or not. A rewrite reads better whole than in splinters."""
    before, after = (re.findall(r"\s+|\w+|[^\w\s]", side) for side in (old, new))
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=max(len(before), len(after)) > MOST_WORDS_COMPARED)
    if matcher.ratio() < 0.4:
        return [(old, new)]
    return [("".join(before[a:b]), "".join(after[c:d])) for _, a, b, c, d in matcher.get_opcodes()]


def word_diff(old: str, new: str) -> Markup:
    runs = _differences(old, new)
    form = Markup("<del>{}</del> <ins>{}</ins>" if len(runs) == 1 else "<del>{}</del><ins>{}</ins>")
    return Markup("").join(was if was == now else form.format(was, now) for was, now in runs)


def _marked(old: str, new: str) -> Markup:
    """The new text, with what it adds marked, unless that is all of it."""
    runs = _differences(old, new)
    form = Markup("<ins>{}</ins>")
    return Markup("").join(form.format(now) if now not in (was, new, "") else now for was, now in runs)


def decision(report: Report, hidden: Collection[str] = ()) -> str:
    """What every view opens with. Its example is from none of the samples whose ids are `hidden`."""
    return _templates().get_template("decision.html").render(headline=report.headline(hidden))


def heat_map(report: Report, outdated: Collection[str] = ()) -> str:
    """The cells in the columns that are `outdated` are marked so."""
    return _templates().get_template("heat_map.html").render(report=report, outdated=outdated)


def fragment(report: Report) -> str:
    """What a notebook shows for a run."""
    return _templates().get_template("fragment.html").render(report=report, headline=report.headline(), outdated=())


def page(report: Report) -> str:
    analysis, script = report.analysis, (ASSETS / "report.js").read_text(encoding="utf-8")
    comparisons = {
        "Each variant against the baseline": analysis.comparison,
        f"Each model against {analysis.models[0]}": analysis.between_models(),
    }
    problems = list(report.problems())
    misses = _misses_that_fit(report, problems)
    mistakes_first = sorted(report.confusion(), key=lambda row: (row["expected"] == row["called"], -row["count"]))
    template = _templates().get_template("report.html")
    return template.render(
        report=report,
        headline=report.headline(),
        analysis=analysis,
        record=analysis.record,
        outdated=(),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        against=text.against(report),
        comparisons={title: _by_arm(changes) for title, changes in comparisons.items() if changes},
        problems=list(_with_examples(report, problems)),
        misses=misses,
        is_cut=len(misses) < sum(problem.total for problem in problems),
        suspects=[_clipped(row) for row in report.suspects[:MOST_ROWS]],
        tags=_by_tag(report),
        confusion=mistakes_first[:MOST_ROWS] if len(analysis.suite.tools) > 1 else [],
        usage=list(tables.usage(analysis)),
    )


def _by_arm(changes: list[Change]) -> dict[str, list[Change]]:
    """A large table keeps only the rows that say something; the CSV file has them all."""

    def says_something(row: Change) -> bool:
        return row.verdict != "unclear" or row.parameter in SUMMARY_ROWS or (row.edited and row.delta != 0)

    kept = list(filter(says_something, changes))[:MOST_CHANGES] if len(changes) > MOST_ROWS else changes
    return {" · ".join([*arm.names, arm.model]): list(rows) for arm, rows in groupby(kept, lambda row: row.arm)}


def _place(problem: Problem) -> tuple[bool, int]:
    """Parameters come before summary rows."""
    return problem.cell.parameter in SUMMARY_ROWS, problem.number


def _miss(report: Report, problem: Problem, turn: int) -> Json:
    row = tables.miss(report.analysis, problem.cell.arm, problem.cell.parameter, problem.name, problem.misses[turn])
    return {"cell": problem.number, **_clipped(row)}


def _with_examples(report: Report, problems: list[Problem]) -> Iterator[tuple[Problem, Json | None]]:
    """As many as there is room for: the baseline's, and then the commonest."""
    kept = [problem for problem in problems if problem.cell.parameter != WHOLE_CALL]
    kept.sort(key=lambda problem: (problem.cell.arm.variant != BASELINE, -problem.total))
    for problem in sorted(kept[:MOST_ROWS], key=_place):
        has_example = problem.misses and problem.cell.parameter not in SUMMARY_ROWS
        yield problem, _miss(report, problem, 0) if has_example else None


def _misses_that_fit(report: Report, problems: list[Problem]) -> list[Json]:
    """Each problem's first miss is taken, then each one's second, and so on. So any cut leaves some of every kind."""
    listed, room = [], MISSES_BYTES
    turns = ((turn, problem) for problem in problems for turn in range(len(problem.misses)))
    for turn, problem in sorted(turns, key=lambda pair: pair[0]):
        if room <= 0:
            break
        row = _miss(report, problem, turn)
        listed.append((problem, row))
        room -= MARKUP_BYTES + len(Markup.escape("".join(map(str, row.values()))).encode(errors="replace"))
    return [row for _, row in sorted(listed, key=lambda pair: (_place(pair[0]), pair[0].name))]


def _clipped(row: Json) -> Json:
    def clip(value: Any) -> str:
        if value is None:
            return "(not given)"
        shown = value if isinstance(value, str) else to_json(value)
        return shown if len(shown) <= LONGEST_TEXT else f"{shown[: LONGEST_TEXT // 3]} … {shown[-LONGEST_TEXT // 2 :]}"

    return {name: clip(value) for name, value in row.items()}


def _by_tag(report: Report) -> dict[str, dict[str, Figures]]:
    table: dict[str, dict[str, Figures]] = defaultdict(dict)
    for tag, cell in report.whole_calls_by_tag():
        column = f"{cell.arm.variant} · {cell.arm.model}" if len(report.analysis.models) > 1 else cell.arm.variant
        table[tag][column] = cell
    return dict(list(table.items())[:MOST_ROWS])
