"""The Results tab: any of the runs so far, what went wrong in each cell, and the report."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from toolkit.files import to_json
from toolkit.report import Run, html, tables, text
from toolkit.report.contents import Report
from toolkit.report.summary import points
from toolkit.scoring.analysis import Figures, Miss
from toolkit.scoring.diagnosis import kinds
from toolkit.scoring.statistics import SUMMARY_ROWS
from toolkit.suite import Suite
from toolkit.widgets import labels
from toolkit.widgets.markup import (
    Choice,
    Field,
    Html,
    Pager,
    Text,
    Tick,
    act,
    attribute,
    button,
    chip,
    el,
    empty,
    hint,
    joined,
    table,
)
from toolkit.widgets.outcome import OutcomePage
from toolkit.widgets.page import Download
from toolkit.widgets.standing import Standing, standing_of, winner
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, counted, listing

LONGEST_CONVERSATION = 500


def _results(state: State) -> dict[str, str]:
    earlier = {str(id(run)): _title(run) for run in reversed(state.earlier)}
    return {"": f"Latest: {_title(state.run)}" if state.run else "Latest"} | earlier


def _title(run: Run) -> str:
    record = run.record
    started = record.started and f"{datetime.fromisoformat(record.started).astimezone():%H:%M:%S}"
    what = "incomplete" if record.stopped else f"{run.decision.action} {winner(run)}".strip()
    return " · ".join(filter(None, [started, what, listing(run.analysis.models), listing(record.variants)]))


def _recall(state: State, chosen: str) -> None:
    state.recalled = next((run for run in state.earlier if str(id(run)) == chosen), None)


_WHICH: Field[State] = Field(
    "Result", Choice(_results), lambda state: str(id(state.recalled)) if state.recalled else "", _recall, look="widest"
)
_FOLDER = attribute("folder", "Folder for the report", Text())
_REDACT = attribute("redact", "Leave out conversations, values and descriptions", Tick())


class ResultsPage(OutcomePage):
    folder, redact = "out", False

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._pager, self._kinds_in_sight = Pager(6), Remembered(_kinds_in_sight)
        self._standing = Remembered(standing_of)
        self._kind: dict[object, str] = {}  # the kind of miss that was chosen, by cell
        self._shown: Sequence[Miss] = []

    def in_view(self) -> tuple[Run | None, Standing]:
        recalled = self.state.recalled
        return (recalled, self._standing(recalled, self.state.suite)) if recalled else super().in_view()

    def draw(self) -> Any:
        state, (run, _) = self.state, self.in_view()
        yield state.progress and state.progress()
        if not run:
            go = state.tabs.current and button("Go to Run", state.tabs.open, "Run", look="primary")
            yield empty("No results yet", "Run the suite to see which parameters the model gets wrong.", go)
            return
        if cell := next((cell for cell in run.report.cells if (cell.arm, cell.parameter) == state.cell), None):
            detail: Any = self._detail(run, cell)
        else:
            detail = run.report.cells and empty("Click a cell", "It shows what went wrong there, and how often.")
        yield bool(state.earlier) and el("div.row", _WHICH.html(state), data_name="which")
        yield self.so_far() or self.decision(), el("div.results", self.heat_map(), detail, data_name="results")
        yield el("div.stack.tight", map(hint, run.report.notes))
        if not self.so_far():
            buttons = button("Save report", self._save, look="primary"), button("Download", self._download)
            yield el("div.row.footer", _FOLDER.html(self), buttons, _REDACT.html(self), data_name="saving")

    def _detail(self, run: Run, cell: Figures) -> Html:
        state, path = self.state, cell.parameter
        misses = run.analysis.misses[cell.arm].get(path, [])
        grouped = self._kinds_in_sight(misses, state.suite)
        hidden = len(misses) - sum(map(len, grouped.values()))
        kind = self._kind.get(state.cell, "")
        kind = kind if kind in grouped else next(iter(grouped), "")
        self._shown, pager = self._pager.part(grouped.get(kind, []), about=(state.cell, kind))
        reword = state.tabs.current and path not in SUMMARY_ROWS and button("Reword", self._reword, path, look="last")
        buttons = (
            el("button.kind", el("b", len(found)), name, do=act(self._filter, name), aria_current=name == kind)
            for name, found in grouped.items()
        )
        model = len(run.analysis.models) > 1 and chip(cell.arm.model)
        rows = [self._row(run, cell, miss) for miss in self._shown]
        return el(
            "div.card.stack.misses-card",
            el("div.actions", el("h3.path", path), chip(cell.arm.variant), model, verdict(cell), reword),
            _figures(cell),
            el("div.scrolling", buttons),
            rows and table(["Conversation", "Expected", "Extracted", "Wrong label?"], rows, "misses"),
            pager,
            bool(hidden) and hint(f"{counted(hidden, 'miss', 'misses')} on held-out samples, not shown."),
            not misses and cell.accuracy == 1 and hint("Nothing went wrong here."),
        )

    def _row(self, run: Run, cell: Figures, miss: Miss) -> Any:
        found = tables.miss(run.analysis, cell.arm, cell.parameter, "", miss)
        what = "value" if labels.is_about_one_value(miss) else "whole reply"
        accept = button(
            "Accept", self._accept, _row_of(miss), look="quiet", title=f"Take the model's {what} as the label"
        )
        said, is_quoted = found["conversation"], miss.outcome == "invalid"  # quotes are what tells "2" from 2
        return (
            el("div.words", said if len(said) < LONGEST_CONVERSATION else f"…{said[-LONGEST_CONVERSATION:]}"),
            _value(found["expected"], "good", is_quoted),
            _value(found["extracted"], "bad", is_quoted),
            labels.can_accept(miss) and not (self.state.running or self.state.recalled) and accept,
        )

    def _filter(self, kind: str) -> None:
        self._kind = {self.state.cell: kind}

    def _accept(self, row: tuple[object, ...]) -> None:
        state, miss = self.state, next(each for each in self._shown if _row_of(each) == row)
        state.change(labels.with_models_answer(state.suite, miss))
        state.results()
        accepted = f"The label of {miss.graded.sample.id} is now the model's answer."
        if state.standing.why_not_rescored:
            self.say(f"{accepted} The run could not be rescored, so run again.", "warn")
        else:
            self.say(f"{accepted} The run was rescored with no call.")

    def _reword(self, path: str) -> None:
        self.state.select(path)
        self.state.tabs.open("Wordings")

    @property
    def _run(self) -> Any:
        return self.in_view()[0]

    def _save(self) -> None:
        report = self._run.save(self.folder.strip() or "out", redact=self.redact)
        self.say(f"Wrote {report}, with the tables beside it. The report is one file that opens anywhere.")

    def _download(self) -> Download:
        return Download("report.html", html.page(Report(self._run.analysis, redact=self.redact)))


def _row_of(miss: Miss) -> tuple[object, ...]:
    trial = miss.graded.trial
    return trial.model, trial.variant, trial.sample, trial.repeat, miss.score and miss.score.parameter


def _kinds_in_sight(misses: list[Miss], suite: Suite) -> dict[str, list[Miss]]:
    return kinds([miss for miss in misses if miss.graded.sample.id not in suite.held_out])


def verdict(cell: Figures) -> Html:
    if not cell.change:
        return Html()
    tone = {"better": "good", "worse": "bad"}.get(cell.change.verdict, "")
    return chip(f"{text.sign(cell)} {points(cell.change.delta)} points, {cell.change.verdict}".strip(), tone)


def _figures(cell: Figures) -> Html:
    shares = {
        "accuracy": cell.accuracy,
        "when given": cell.when_given,
        "invented": cell.invented_rate,
        "when called": cell.when_called,
    }
    known = (el("div", el("b", f"{share:.0%}"), name) for name, share in shares.items() if share is not None)
    figures = el("div.figures", known)
    if not (change := cell.change):
        return figures
    evidence = hint(
        f"Against the baseline it fixed {counted(change.fixed, 'sample')} and broke {change.broken:,} ",
        f"(p = {change.p:.2g}). " if change.p >= 0.001 else "(p < 0.001). ",
        change.needed and f"About {change.needed:,} samples would settle it. ",
        change.note,
    )
    return joined(figures, evidence)


def _value(value: Any, tone: str, is_quoted: bool) -> Html:
    if value is None:
        return hint("(not given)")
    shown = value if isinstance(value, str) and not is_quoted else to_json(value)
    return el(f"code.value.{tone}.{'short' if len(shown) < 15 else ''}", clipped(shown, 400))
