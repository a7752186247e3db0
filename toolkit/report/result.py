"""The result of a run: its DataFrames, its gate, and the files that it leaves."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from toolkit.errors import ParamlabError, printable, refuse_unknown
from toolkit.files import to_json, write_text, writing
from toolkit.models import Model
from toolkit.report import summary, tables, text
from toolkit.report.contents import Report
from toolkit.runs.record import Record
from toolkit.schema.variant import BASELINE, Edits
from toolkit.scoring import diagnosis
from toolkit.scoring.analysis import Analysis
from toolkit.scoring.decision import Decision, decide
from toolkit.scoring.gate import Floor, Gate
from toolkit.scoring.statistics import RIGHT_TOOL, WHOLE_CALL
from toolkit.suite import Suite
from toolkit.suite.cells import inert

if TYPE_CHECKING:
    from pandas import DataFrame

    Older: TypeAlias = "Run | str | Path | None"  # a run to compare with, or where it is saved


def _frame(rows: Iterable[Any], columns: list[str] | None = None) -> "DataFrame":
    import pandas as pd  # late, since the command never needs it

    return pd.DataFrame(list(rows), columns=columns)


class Run:
    """Replies, scored. Each method gives a DataFrame, and a notebook shows the run itself as a heat map."""

    def __init__(self, record: Record, *, verified: Callable[[], Record] | None = None) -> None:
        """`verified` gives the same run on the model that answers today, where the cache leaves that in doubt."""
        self._verified = verified
        # For a Workbench to go on from: the suite that the run's is a part of, and the models. No file holds them.
        self.whole_suite = record.suite
        self.models: list[Model] = []
        self._hold(record)

    def _hold(self, record: Record) -> None:
        self.record, self.suite, self.analysis = record, record.suite, Analysis(record)
        self.errors = self.analysis.errors  # the trials that got no reply; a run is complete when there are none
        self.report = Report(self.analysis)
        self._latest_against = self.report  # one command saves it, prints it and asks for its failures
        self._stamps: set[tuple[int, ...]] = set()  # of the files that hold this record

    @classmethod
    def load(cls, path: str | Path) -> "Run":
        """Open a run.json, or the folder that holds one. It needs no model and no suite."""
        path = Path(path).expanduser()
        path = path / "run.json" if path.is_dir() else path
        run = cls(Record.read(path))
        run._stamps.add(_stamp(path))
        return run

    def is_in(self, folder: Path) -> bool:
        """Whether the folder's run.json is one that this run was read from or saved to."""
        return (folder / "run.json").exists() and _stamp(folder / "run.json") in self._stamps

    @property
    def decision(self) -> Decision:
        """Its `action` is "ship", with the `edits` to ship; "keep" the baseline; or "collect" `more_samples`."""
        return self.report.decision

    @property
    def conclusion(self) -> str:
        return self.report.conclusion

    def accuracy(self, figure: str = "accuracy") -> "DataFrame":
        """Parameter by variant. `figure` may be any column of `figures()`, such as `when_given`."""
        import pandas as pd

        refuse_unknown([figure], tables.FIGURES, "figure")
        table: dict[tuple[str, str], dict[str, float | None]] = {}
        for grid in self.report.grids:
            for place, variant in enumerate(grid.variants):
                column = {row: cells[place] for row, cells in grid.rows.items()}
                table[grid.model, variant] = {row: getattr(cell, figure) for row, cell in column.items() if cell}
        rows = dict.fromkeys(row for grid in self.report.grids for row in grid.rows)
        frame = pd.DataFrame(table, index=pd.Index(rows, name="parameter"), dtype=float)
        frame.columns = pd.MultiIndex.from_tuples(table, names=["model", "variant"])
        return frame if len(self.analysis.models) > 1 else frame.droplevel("model", axis=1)

    def figures(self) -> "DataFrame":
        """A row for each cell: n, the interval, and the three figures that stand beside accuracy."""
        return _frame(map(tables.flat, self.analysis.accuracy), tables.columns(self.analysis, "accuracy"))

    def compare(self, against: "Older" = None, *, by: str = "variant") -> "DataFrame":
        """Variants against the baseline, models against the first (`by="model"`), or all against an older run."""
        refuse_unknown([by], ["variant", "model"], "comparison")
        report = self._report(against)
        if report.gate:
            if not report.gate.changes:
                raise ParamlabError(report.gate.flaw or "this run has no reply to compare.")
            return _frame(report.against(), tables.COLUMNS["against"])
        changes = self.analysis.between_models() if by == "model" else self.analysis.comparison
        return _frame(map(tables.flat, changes), tables.columns(self.analysis, "comparison"))

    def misses(self, path: str | None = None, variant: str | None = None) -> "DataFrame":
        """What went wrong with a parameter, a tool, a summary row or, with no path, every parameter."""
        known = [*self.record.variants, self.record.design.pool(BASELINE)]
        refuse_unknown([variant] if variant else [], list(dict.fromkeys(known)), "variant")
        every = [row for row in self.analysis.rows if row not in (RIGHT_TOOL, WHOLE_CALL)]
        rows = self.analysis.rows_under(path) if path else every
        return _frame(tables.misses(self.analysis, rows, variant), tables.COLUMNS["misses"])

    def diagnose(self, path: str | None = None) -> "DataFrame":
        """Each kind of miss in plain words, with its count and an example."""
        rows = self.analysis.rows_under(path) if path else self.analysis.rows
        return _frame(row for row in diagnosis.diagnosis(self.analysis) if row["parameter"] in rows)

    def suspect_labels(self) -> "DataFrame":
        """Where every variant gave the same other value, so that the label may be the mistake."""
        return _frame(self.report.suspects, ["sample", "parameter", "expected", "extracted"])

    def by_tag(self) -> "DataFrame":
        rows = ({"tag": tag, **tables.flat(figures)} for tag, figures in self.analysis.by_tag())
        return _frame(rows, ["tag", *tables.columns(self.analysis, "accuracy")])

    def trials(self) -> "DataFrame":
        return _frame(tables.trials(self.analysis), tables.COLUMNS["trials"])

    def scores(self) -> "DataFrame":
        return _frame(tables.scores(self.analysis), tables.COLUMNS["scores"])

    def usage(self) -> "DataFrame":
        """Errors, schema validity, tokens, list price and latency for each variant."""
        return _frame(tables.usage(self.analysis))

    def confusion(self) -> "DataFrame":
        """Tool expected by tool called."""
        counts = _frame(tables.confusion(self.analysis), ["model", "variant", "expected", "called", "count"])
        return counts.pivot_table("count", ["model", "variant", "expected"], "called", "sum", fill_value=0, sort=False)

    def disagreements(self) -> "DataFrame":
        """The samples on which the variants differ. This needs no labels."""
        return _frame(tables.disagreements(self.analysis), ["sample", "draft", "conversation", "reply", "variants"])

    def previews(self) -> "DataFrame":
        """The payload or search that each call would make."""
        return _frame(tables.previews(self.analysis))

    def retrieval(self) -> "DataFrame":
        """How often each variant's arguments find the same documents as the expected ones."""
        return _frame(self.report.retrieval)

    def winners(self, model: str | None = None) -> Edits:
        """A sweep's winning wordings, for `suite.with_variant`. They have not yet been run together.

        Each is better on `model`, or on any if none is named, and does harm on none.
        """
        if not self.record.design.winners_name:
            raise ParamlabError("only a sweep has winners. For this run, see `decision`.")
        refuse_unknown([model] if model else [], self.analysis.models, "model")
        return decide(self.analysis, model=model).edits

    def rescored(self, suite: Suite) -> "Run":
        """The same replies under another suite's labels, where a sample's words are unchanged. It makes no call."""
        now = {sample.id: sample for sample in suite.samples}
        same = {old.id for old in self.suite.samples if old.id in now and now[old.id].says_the_same(old)}
        samples = [now[old.id] if old.id in same else old for old in self.suite.samples]
        paths = [path for path in suite.presence_only if any(path in tool.paths for tool in self.suite.tools)]
        relabelled = self.suite.with_samples(samples).with_settings(presence_only=sorted(paths) or None)
        verify = self._verified
        verified = (lambda: replace(verify(), suite=relabelled)) if verify else None
        run = Run(replace(self.record, suite=relabelled.check()), verified=verified)
        run.whole_suite, run.models = suite, self.models
        return run

    def failures(
        self, *, under: float | None = None, against: "Older" = None, variants: Iterable[str] = (BASELINE,)
    ) -> list[str]:
        """Why the run fails a gate: a row of these variants `under` a share, a `worse` verdict, or an error trial.

        A run that came from the cache first spends one call to learn which model answers today, and is brought up to
        date if that is another. It is an error if too little can be compared with the older run.
        """
        if self._verified:
            self._hold(self._verified())
            self._verified = None
        variants = list(variants)
        refuse_unknown(variants, self.record.variants, "variant")
        floor = Floor(under or 0, variants)
        failed = [
            f"{cell.parameter} is {cell.accuracy:.1%} under {cell.arm.variant} on {cell.arm.model}, below {under:.1%}."
            for cell in floor.under(self.analysis)
        ]
        if gate := self._report(against).gate:
            if gate.flaw and not self.errors:
                raise ParamlabError(gate.flaw)
            unjudged = set(variants) - {arm.variant for arm in gate.paired}
            if unjudged and under is None:
                raise ParamlabError(f"the older run has no variant {min(unjudged)!r}, so the gate cannot judge it.")
            failed += [
                f"{fall.parameter} is worse than in the older run, under {fall.arm.variant} on {fall.arm.model}: "
                f"{fall.before:.0%} then and {fall.after:.0%} now, on {fall.n:,} paired samples."
                for fall in gate.falls
            ]
        if self.errors:
            failed.append(summary.shortfall(self.analysis))
        elif not floor.cells(self.analysis):
            failed.append("No labelled sample was scored.")
        return failed

    def save(
        self, folder: str | Path, *, redact: bool = False, against: "Older" = None, floor: Floor | None = None
    ) -> Path:
        """Write every file, and give the report's path. `redact` leaves out conversations, values and descriptions.

        The run to compare `against` is never overwritten: if it is in the folder, the files go to `new` inside that.
        """
        older = _opened(against)
        folder = destination(folder, redact=redact, older=older)
        if self.analysis.is_empty and holds_run(folder) and not self.is_in(folder):
            raise ParamlabError(f"no reply arrived, so the earlier run in {folder} stays as it is.")
        if not redact and not self.is_in(folder):
            self.record.write(folder / "run.json")  # first, since all the rest can be rebuilt from it
            self._stamps.add(_stamp(folder / "run.json"))
        _export(self._report(older, floor, redact=redact), folder)
        return folder / "report.html"

    def text(self, against: "Older" = None, *, redact: bool = False, floor: Floor | None = None) -> str:
        return text.plain(self._report(against, floor, redact=redact))

    def markdown(self) -> str:
        """A summary for a pull request."""
        return text.markdown(self.report)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from toolkit.report.html import fragment

        return fragment(self.report)

    def _report(self, against: "Older", floor: Floor | None = None, *, redact: bool = False) -> Report:
        report = self.report
        if older := _opened(against):
            report = self._latest_against
            if not report.gate or report.gate.old is not older.analysis:
                report = self._latest_against = Report(self.analysis, Gate(self.analysis, older.analysis))
        return Report(self.analysis, report.gate, floor, redact=redact) if redact or floor else report


def _opened(older: "Older") -> Run | None:
    return older if older is None or isinstance(older, Run) else Run.load(older)


def _stamp(file: Path) -> tuple[int, ...]:
    """What tells a file, under any of its names, from one that took its place."""
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def holds_run(folder: Path) -> bool:
    return (folder / "run.json").exists() or (folder / "report.html").exists()


def destination(folder: str | Path, *, redact: bool, older: Run | None) -> Path:
    """Where the files of a run go, when they are asked for in this folder."""
    folder = Path(folder).expanduser()
    if older and older.is_in(folder):
        folder /= "new"
    if redact and (folder / "run.json").exists():
        raise ParamlabError(f"{folder} holds a run.json, with every conversation. Redact into another folder.")
    return folder


def _export(report: Report, folder: Path) -> None:
    """Every file that can be rebuilt from run.json. One that this run lacks would be an earlier run's, so it goes."""
    from toolkit.report.html import page

    analysis = report.analysis
    for name in ("trials", "scores"):
        _write_csv(folder / f"{name}.csv", tables.COLUMNS[name], report.outcomes(name))
    by_arm = {"accuracy": map(tables.flat, analysis.accuracy), "comparison": map(tables.flat, analysis.comparison)}
    (folder / "against.csv").unlink(missing_ok=True)
    for name, rows in ({**by_arm, "against": report.against()} if report.gate else by_arm).items():
        columns = tables.columns(analysis, name)
        # Each row has the count of errors, so that even these files show that a run is incomplete.
        lines = ([*(row[column] for column in columns), analysis.errors] for row in rows)
        _write_csv(folder / f"{name}.csv", [*columns, "errors"], lines)
    write_text(folder / "summary.md", text.markdown(report))
    write_text(folder / "report.html", page(report))
    if variant := report.new_variant_text():
        write_text(folder / f"{report.new_variant}.yaml", variant)
    elif report.new_variant:
        (folder / f"{report.new_variant}.yaml").unlink(missing_ok=True)


def _write_csv(path: Path, columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    safe = lru_cache(maxsize=50_000)(lambda text: inert(text if text.isprintable() else printable(text)))

    def cell(value: Any) -> Any:
        if type(value) is str:
            return safe(value)
        return to_json(value) if type(value) in (list, dict, bool) else value

    with writing(path) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(cell, row) for row in rows)
