"""The files that a run leaves in its output folder."""

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from toolkit.errors import printable
from toolkit.files import to_json, to_yaml, write_text, writing
from toolkit.report import tables, text
from toolkit.report.page import page
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.decision import decide
from toolkit.scoring.gate import Gate
from toolkit.suite.cells import inert

_PRIVATE = ("reply", "reason", "expected", "actual")


def export(analysis: Analysis, folder: Path, *, redact: bool, gate: Gate | None) -> None:
    """Every file that can be rebuilt from run.json."""
    aliases = {sample.id: f"#{number}" for number, sample in enumerate(analysis.suite.samples, 1)}
    for name, rows in (("trials", tables.trials(analysis)), ("scores", tables.scores(analysis))):
        columns = tables.COLUMNS[name]
        _write_csv(
            folder / f"{name}.csv", columns, (_redacted(columns, row, aliases) for row in rows) if redact else rows
        )
    errors = {"errors": analysis.errors}  # so that even these show that a run is incomplete
    against = tables.against(gate, redact=redact) if gate else None
    for name, table in (("accuracy", analysis.accuracy), ("comparison", analysis.comparison), ("against", against)):
        if table is None:
            (folder / f"{name}.csv").unlink(missing_ok=True)  # it would be an earlier run's
            continue
        columns = [*tables.columns(analysis, name), *errors]
        _write_csv(folder / f"{name}.csv", columns, (list(map((row | errors).get, columns)) for row in table))
    write_text(folder / "summary.md", text.markdown(analysis, gate, redact=redact))
    write_text(folder / "report.html", page(analysis, gate, redact=redact))
    file, variant = found_variant(analysis)
    if variant and not redact:
        write_text(folder / file, variant)
    elif file:
        (folder / file).unlink(missing_ok=True)  # it would be an earlier recommendation


def found_variant(analysis: Analysis) -> tuple[str, str]:
    """The file in which a sweep or `improve` offers a variant, and its text, which is empty if none is recommended."""
    if analysis.record.mixes:
        name, comment = "swept", "# Not yet run together.\n"
    elif analysis.record.tuned_on:
        name, comment = "improved", ""
    else:
        return "", ""
    edits = decide(analysis).edits
    return f"{name}.yaml", comment + to_yaml({name: edits}) if edits else ""


def _redacted(columns: list[str], row: Sequence[Any], aliases: dict[str, str]) -> list[Any]:
    """Ids go too, and the names of unknown arguments: both can come from a conversation."""
    cells = dict(zip(columns, row, strict=True))
    cells.update({name: None for name in _PRIVATE if name in cells}, sample=aliases[cells["sample"]])
    return list((cells | ({"parameter": "(unknown)"} if cells.get("kind") == "unknown" else {})).values())


@lru_cache(maxsize=50_000)
def _text(cell: str) -> str:
    return inert(cell if cell.isprintable() else printable(cell))


def _write_csv(path: Path, columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with writing(path) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(
            [
                _text(cell) if type(cell) is str else to_json(cell) if type(cell) in (list, dict, bool) else cell
                for cell in row
            ]
            for row in rows
        )
