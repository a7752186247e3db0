"""The result of a run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.report import effects, tables, text
from toolkit.report.conclusion import conclusion
from toolkit.report.grid import grids
from toolkit.runs.record import Record
from toolkit.schema.variant import BASELINE, Edits
from toolkit.scoring import diagnosis
from toolkit.scoring.analysis import ALL_MIXES, Analysis
from toolkit.scoring.decision import Decision, decide
from toolkit.scoring.gate import Gate
from toolkit.scoring.tally import RIGHT_TOOL, WHOLE_CALL
from toolkit.suite import Suite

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
        self._hold(record)

    def _hold(self, record: Record) -> None:
        self.record, self.suite, self.analysis = record, record.suite, Analysis(record)
        self._last_gate: Gate | None = None  # one command asks for it three times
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
    def errors(self) -> int:
        """The trials that got no reply. A run is complete when there are none."""
        return self.analysis.errors

    @property
    def is_empty(self) -> bool:
        return self.errors == len(self.record.trials)

    @property
    def decision(self) -> Decision:
        """Its `action` is "ship", with the `edits` to ship; "keep" the baseline; or "collect" `more_samples`."""
        return decide(self.analysis)

    @property
    def conclusion(self) -> str:
        return conclusion(self.analysis)

    def accuracy(self, figure: str = "accuracy") -> "DataFrame":
        """Parameter by variant. `figure` may be any column of `figures()`, such as `when_given`."""
        import pandas as pd

        refuse_unknown([figure], tables.COLUMNS["accuracy"][3:], "figure")
        by_model = grids(self.analysis)
        table = {
            (grid.model, variant): {row: c.figures[figure] for row, cells in grid.rows.items() if (c := cells[place])}
            for grid in by_model
            for place, variant in enumerate(grid.variants)
        }
        rows = dict.fromkeys(row for grid in by_model for row in grid.rows)
        frame = pd.DataFrame(table, index=pd.Index(rows, name="parameter"), dtype=float)
        frame.columns = pd.MultiIndex.from_tuples(table, names=["model", "variant"])
        return frame if len(self.analysis.models) > 1 else frame.droplevel("model", axis=1)

    def figures(self) -> "DataFrame":
        """A row for each cell: n, the interval, and the three figures that stand beside accuracy."""
        return _frame(self.analysis.accuracy, tables.columns(self.analysis, "accuracy"))

    def compare(self, against: "Older" = None, *, by: str = "variant") -> "DataFrame":
        """Variants against the baseline, models against the first (`by="model"`), or all against an older run."""
        refuse_unknown([by], ["variant", "model"], "comparison")
        if gate := self._gate(against):
            if not gate.cells:
                raise ParamlabError(gate.flaw or "this run has no reply to compare.")
            return _frame(tables.against(gate), tables.COLUMNS["against"])
        cells = self.analysis.between_models() if by == "model" else self.analysis.comparison
        return _frame(cells, tables.columns(self.analysis, "comparison"))

    def misses(self, path: str | None = None, variant: str | None = None) -> "DataFrame":
        """What went wrong with a parameter, a tool, a summary row or, with no path, every parameter."""
        refuse_unknown([variant] if variant else [], self.record.variants, "variant")
        rows = (
            self.analysis.row(path)
            if path
            else [row for row in self.analysis.rows if row not in (RIGHT_TOOL, WHOLE_CALL)]
        )
        return _frame(tables.misses(self.analysis, rows, variant), tables.COLUMNS["misses"])

    def diagnose(self, path: str | None = None) -> "DataFrame":
        """Each kind of miss in plain words, with its count and an example."""
        rows = self.analysis.row(path) if path else self.analysis.rows
        return _frame(row for row in diagnosis.diagnosis(self.analysis) if row["parameter"] in rows)

    def suspect_labels(self) -> "DataFrame":
        """Where every variant gave the same other value, so that the label may be the mistake."""
        return _frame(diagnosis.suspect_labels(self.analysis), ["sample", "parameter", "expected", "extracted"])

    def by_tag(self) -> "DataFrame":
        return _frame(self.analysis.by_tag, ["tag", *tables.columns(self.analysis, "accuracy")])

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
        return _frame(effects.previews(self.analysis))

    def retrieval(self) -> "DataFrame":
        """How often each variant's arguments find the same documents as the expected ones."""
        return _frame(effects.retrieval(self.analysis))

    def winners(self, model: str | None = None) -> Edits:
        """A sweep's winning wordings, for `suite.with_variant`. They have not yet been run together.

        Each is better on `model`, or on any if none is named, and does harm on none.
        """
        if not self.record.mixes:
            raise ParamlabError("only a sweep has winners. For this run, see `decision`.")
        refuse_unknown([model] if model else [], self.analysis.models, "model")
        return decide(self.analysis, model=model).edits

    def rescored(self, suite: Suite) -> "Run":
        """The same replies under another suite's labels, where a sample's words are unchanged. It makes no call."""
        now = {sample.id: sample for sample in suite.samples}
        samples = [new if (new := now.get(old.id)) and new.says_the_same(old) else old for old in self.suite.samples]
        paths = [path for path in suite.presence_only if any(path in tool.paths for tool in self.suite.tools)]
        relabelled = self.suite.with_samples(samples).with_settings(presence_only=sorted(paths) or None)
        verify = self._verified
        verified = (lambda: replace(verify(), suite=relabelled)) if verify else None
        return Run(replace(self.record, suite=relabelled.check()), verified=verified)

    def failures(
        self,
        *,
        under: float | None = None,
        against: "Older" = None,
        variants: Iterable[str] = (BASELINE,),
    ) -> list[str]:
        """Why the run fails a gate: a row of these variants `under` a share, a `worse` verdict, or an error trial.

        A run that came from the cache first spends one call to learn which model answers today, and is brought up to
        date if that is another. It is an error if too little can be compared with the older run.
        """
        if self._verified:
            self._hold(self._verified())
            self._verified = None
        refuse_unknown(variants := list(variants), self.record.variants, "variant")
        rows = [row for row in self.analysis.accuracy if row["variant"] in (*variants, ALL_MIXES)]
        failed = [
            f"{row['parameter']} is {row['accuracy']:.1%} under {row['variant']} on {row['model']}, below {under:.1%}."
            for row in rows
            if under is not None and row["accuracy"] is not None and row["accuracy"] < under - 1e-9
        ]
        if gate := self._gate(against):
            if gate.flaw and not self.errors:
                raise ParamlabError(gate.flaw)
            if under is None and (unjudged := set(variants) - {arm.variant for arm in gate.paired}):
                raise ParamlabError(f"the older run has no variant {min(unjudged)!r}, so the gate cannot judge it.")
            failed += [
                f"{cell['parameter']} is worse than in the older run, under {cell['variant']} on {cell['model']}: "
                f"{cell['before']:.0%} then and {cell['after']:.0%} now, on {cell['n']:,} paired samples."
                for cell in gate.falls
            ]
        if self.errors or not rows:
            failed.append(f"{self.errors} trials ended in error." if self.errors else "No labelled sample was scored.")
        return failed

    def save(self, folder: str | Path, *, redact: bool = False, against: "Older" = None) -> Path:
        """Write every file, and give the report's path. `redact` leaves out conversations, values and descriptions.

        The run to compare `against` is never overwritten: if it is in the folder, the files go to `new` inside that.
        """
        from toolkit.report.export import export

        folder = destination(folder, redact=redact, older=(older := _opened(against)))
        if self.is_empty and holds_run(folder) and not self.is_in(folder):
            raise ParamlabError(f"no reply arrived, so the earlier run in {folder} stays as it is.")
        if not redact and not self.is_in(folder):
            self.record.write(folder / "run.json")  # first, since all the rest can be rebuilt from it
            self._stamps.add(_stamp(folder / "run.json"))
        export(self.analysis, folder, redact=redact, gate=self._gate(older))
        return folder / "report.html"

    def text(self, against: "Older" = None, *, redact: bool = False) -> str:
        return text.plain(self.analysis, self._gate(against), redact=redact)

    def markdown(self) -> str:
        """A summary for a pull request."""
        return text.markdown(self.analysis)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from toolkit.report.html import fragment

        return fragment(self.analysis)

    def _gate(self, against: "Older") -> Gate | None:
        if not (older := _opened(against)):
            return None
        if not self._last_gate or self._last_gate.old is not older.analysis:
            self._last_gate = Gate(self.analysis, older.analysis)
        return self._last_gate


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
        raise ParamlabError(
            f"{folder} holds a run.json, with every conversation. Write the redacted files to another folder."
        )
    return folder
