"""What the terminal, the files and the Workbench say about a run, each thing worked out once. All redaction is here."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from toolkit.files import Json, to_yaml
from toolkit.report import quotes, summary, tables
from toolkit.report.headline import Grounds, Headline
from toolkit.report.quotes import Wording
from toolkit.runs.design import Arm
from toolkit.schema.variant import BASELINE
from toolkit.scoring import diagnosis
from toolkit.scoring.analysis import Analysis, Figures, Miss
from toolkit.scoring.decision import Decision, decide
from toolkit.scoring.gate import Floor, Gate
from toolkit.scoring.statistics import SUMMARY_ROWS, WHOLE_CALL

IMPROVED = "improved"  # the variant that `improve` makes


class Problem(NamedTuple):
    """One kind of miss in one cell of the heat map."""

    number: int  # the cell's
    cell: Figures
    name: str
    total: int
    misses: list[Miss]  # those that may be shown


class Report:
    """A run, and its comparison with an older one if there is a `gate`.

    Redacted, it has no conversation, value, tag or sample id. Nor has it any description, since one may quote a sample.
    """

    def __init__(
        self, analysis: Analysis, gate: Gate | None = None, floor: Floor | None = None, *, redact: bool = False
    ) -> None:
        self.analysis, self.gate, self.floor, self.is_redacted = analysis, gate, floor, redact
        # The name of the variant that a sweep or `improve` may recommend. An ordinary run makes none.
        self.new_variant = IMPROVED if analysis.record.tuned_on else analysis.design.winners_name

    # These quote no sample.

    @cached_property
    def decision(self) -> Decision:
        return decide(self.analysis, gate=self.gate)

    @cached_property
    def _grounds(self) -> Grounds:
        return Grounds(self.analysis, self.decision, self.gate, self.floor)

    @cached_property
    def _sentences(self) -> Headline:
        return self._grounds.headline()

    @property
    def conclusion(self) -> str:
        return str(self._sentences)

    @cached_property
    def legend(self) -> dict[str, str]:
        return summary.legend(self.analysis)

    @cached_property
    def worse(self) -> set[tuple[Arm, str]]:
        """The arms and rows that are worse than the baseline, or than in the older run."""
        changes = [*self.analysis.comparison, *(self.gate.falls if self.gate else [])]
        return {(change.arm, change.parameter) for change in changes if change.verdict == "worse"}

    @cached_property
    def notes(self) -> list[str]:
        return list(summary.notes(self.analysis, self.gate))

    @cached_property
    def grids(self) -> list[tables.Grid]:
        return list(tables.grids(self.analysis))

    @cached_property
    def cells(self) -> list[Figures]:
        """The heat map's cells, in the order of their `data-cell` numbers."""
        return [cell for grid in self.grids for row in grid.rows.values() for cell in row if cell]

    @cached_property
    def retrieval(self) -> list[Json]:
        return list(tables.retrieval(self.analysis))

    # Each of these may quote a sample, unless it is redacted.

    def _sample_name(self, number: int) -> str:
        return f"#{number + 1}" if self.is_redacted else self.analysis.suite.samples[number].id

    def against(self) -> list[Json]:
        changes = self.gate.changes if self.gate else []
        return [tables.flat(change) | {"broke": list(map(self._sample_name, change.broke))} for change in changes]

    def headline(self, hidden: Collection[str] = ()) -> Headline:
        """Its example is from none of the samples whose ids are `hidden`."""
        headline = self._sentences._replace(warning=self.warning())
        if self.is_redacted:
            return headline
        analysis, gate, grounds = self.analysis, self.gate, self._grounds
        wordings = quotes.wordings_of(analysis.suite, grounds.favoured, [gain.parameter for gain in grounds.gains])
        if gate and headline.action == "block":
            falls = sorted(gate.falls, key=lambda fall: (fall.arm.variant != BASELINE, fall.parameter in SUMMARY_ROWS))
            wordings, examples = quotes.reworded(gate), (quotes.broken(gate, fall, hidden) for fall in falls)
        elif headline.action == "keep":
            examples = (quotes.missed(analysis, cell.arm, cell.parameter, hidden) for cell in grounds.weakest)
        else:
            examples = (quotes.fixed(analysis, gain, hidden) for gain in grounds.gains)
        return headline._replace(wordings=wordings, example=next(filter(None, examples), None))

    def warning(self) -> str:
        """Why the run is incomplete, or nothing. A server's message may quote the request."""
        analysis = self.analysis
        if not analysis.errors:
            return ""
        facts = f"{summary.shortfall(analysis)} They are left out of every figure. Run again to send only those."
        if self.is_redacted:
            return f"Incomplete: {facts}"
        if analysis.record.stopped:
            return f"Incomplete run. {analysis.record.stopped} {facts}"
        reasons = Counter(each.grade.reason for each in analysis.graded if each.grade.outcome == "error")
        return f"Incomplete: {facts} Most often: {max(reasons, key=reasons.__getitem__)}"

    def new_variant_text(self) -> str:
        """It as YAML, if it is recommended. It has a number too, where the suite has another of its name."""
        decision = self.decision
        if not self.new_variant or not decision.edits or self.is_redacted:
            return ""
        if self.new_variant == IMPROVED:
            return to_yaml({decision.winners[0].variant: decision.edits})
        name = self.analysis.suite.free_name(self.new_variant, decision.edits)
        return "# Not yet run together.\n" + to_yaml({name: decision.edits})

    def wordings(self) -> Iterator[tuple[str, list[Wording]]]:
        """Each variant's. Redacted, they say only which keywords they change."""
        suite = self.analysis.suite
        for name, variant in suite.variants.items():
            if self.is_redacted:
                yield name, [Wording(path, "", "", ", ".join(edit)) for path, edit in variant.changes.items()]
            else:
                yield name, list(quotes.wordings_of(suite, [Arm("", name)], []))

    def problems(self) -> Iterator[Problem]:
        for number, cell in enumerate(self.cells):
            misses = self.analysis.misses[cell.arm].get(cell.parameter, [])
            for name, found in diagnosis.kinds(misses, hide_values=self.is_redacted).items():
                yield Problem(number, cell, name, len(found), [] if self.is_redacted else found)

    @cached_property
    def suspects(self) -> list[Json]:
        return [] if self.is_redacted else list(diagnosis.suspect_labels(self.analysis))

    def whole_calls_by_tag(self) -> list[tuple[str, Figures]]:
        return [] if self.is_redacted else list(self.analysis.by_tag([WHOLE_CALL]))

    def confusion(self) -> Iterator[Json]:
        for row in tables.confusion(self.analysis):
            is_hidden = self.is_redacted and row["called"].endswith("(not offered)")  # the name is the model's own
            yield row | {"called": "(not offered)"} if is_hidden else row

    def outcomes(self, table: str) -> Iterable[Sequence[Any]]:
        """The rows of "trials" or of "scores"."""
        rows = tables.trials(self.analysis) if table == "trials" else tables.scores(self.analysis)
        return (self._blanked(tables.COLUMNS[table], row) for row in rows) if self.is_redacted else rows

    def _blanked(self, columns: list[str], row: Sequence[Any]) -> list[Any]:
        fields: Json = dict(zip(columns, row, strict=True)) | dict.fromkeys(["reply", "reason", "expected", "actual"])
        fields["sample"] = self._sample_name(self.analysis.numbers[fields["sample"]])
        if fields.get("kind") == "unknown":  # the name of such an argument can come from a conversation
            fields["parameter"] = "(unknown)"
        return [fields[column] for column in columns]
