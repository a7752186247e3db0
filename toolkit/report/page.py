"""The report: one HTML file that opens offline."""

from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from typing import Any

from markupsafe import Markup

from toolkit.files import Json, to_json
from toolkit.report import effects, html, tables, text
from toolkit.schema.variant import BASELINE
from toolkit.scoring import diagnosis
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.gate import Gate
from toolkit.scoring.tally import SUMMARY_ROWS, WHOLE_CALL

MISSES_BYTES = 2_500_000  # keeps the report small enough to send
LONGEST_TEXT = 1200
MOST_ROWS = 300


def page(analysis: Analysis, gate: Gate | None, *, redact: bool) -> str:
    script = (html.ASSETS / "report.js").read_text(encoding="utf-8")
    comparisons = {"Each variant against the baseline": analysis.comparison}
    comparisons |= {f"Each model against {analysis.models[0]}": analysis.between_models()}
    problems, misses, is_cut = _misses(analysis, redact=redact)
    template = html.templates().get_template("report.html")
    return template.render(
        html.headline(analysis, gate, redact=redact),
        against=text.against(gate, redact=redact) if gate else [],
        analysis=analysis,
        record=analysis.record,
        redact=redact,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        comparisons={title: _by_contrast(table) for title, table in comparisons.items() if table},
        wordings=list(html.wordings(analysis, redact=redact)),
        cells=html.cells(analysis),
        problems=problems,
        misses=misses,
        is_cut=is_cut,
        suspects=[] if redact else [_clipped(row) for row in diagnosis.suspect_labels(analysis)][:MOST_ROWS],
        tags={} if redact else _by_tag(analysis),
        confusion=_confusion(analysis) if len(analysis.suite.tools) > 1 else [],
        retrieval=list(effects.retrieval(analysis)),
        usage=list(tables.usage(analysis)),
    )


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


def _misses(analysis: Analysis, *, redact: bool) -> tuple[list[Json], list[Json], bool]:
    """Each cell's kinds of miss, and the misses themselves: some of every kind, and all while there is room."""
    problems: list[Json] = []
    queues = []
    for number, (arm, figures, _) in enumerate(html.cells(analysis)):
        row = figures["parameter"]
        for problem, found in diagnosis.kinds(analysis.misses.get(arm, {}).get(row, []), redact=redact).items():
            has_example = not redact and row not in SUMMARY_ROWS
            example = _clipped(tables.miss(analysis, arm, row, problem, found[0])) if has_example else None
            about: Json = {"cell": number, "arm": arm, "parameter": row, "problem": problem}
            problems.append(about | {"count": len(found), "example": example})
            queues.append((number, arm, row, problem, found))
    listed, room = [], 0 if redact else MISSES_BYTES
    for turn in range(MISSES_BYTES):
        if room <= 0 or not (queues := [queue for queue in queues if len(queue[-1]) > turn]):
            break
        for number, arm, row, problem, found in queues:
            if room > 0:
                listed.append({"cell": number, **_clipped(tables.miss(analysis, arm, row, problem, found[turn]))})
                room -= 250 + len(Markup.escape("".join(map(str, listed[-1].values()))).encode(errors="replace"))
    weak = [each for each in problems if each["parameter"] != WHOLE_CALL]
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
        if row["parameter"] == WHOLE_CALL:
            table[row["tag"]][" · ".join([row["variant"], *([row["model"]] if analysis.models[1:] else [])])] = row
    return dict(list(table.items())[:MOST_ROWS])


def _confusion(analysis: Analysis) -> list[Json]:
    mistakes_first = sorted(
        tables.confusion(analysis), key=lambda row: (row["expected"] == row["called"], -row["count"])
    )
    return mistakes_first[:MOST_ROWS]
