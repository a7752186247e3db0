"""What every view opens with: the decision, its grounds in short sentences, and what they rest on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from toolkit.report.quotes import Example, Wording
from toolkit.runs.design import Arm
from toolkit.schema.variant import BASELINE
from toolkit.scoring.analysis import Analysis, Figures
from toolkit.scoring.decision import Decision, by_candidate
from toolkit.scoring.diagnosis import called_instead, no_result, unanswered_tools
from toolkit.scoring.gate import Floor, Gate
from toolkit.scoring.statistics import HELD_BACK, RIGHT_TOOL, ROUNDING, SUMMARY_ROWS, WHOLE_CALL
from toolkit.scoring.verdicts import Change
from toolkit.words import counted, listing

MOST_NAMED = 3  # of anything but a `worse` verdict, which is never left out
_PLAINLY = {WHOLE_CALL: "the whole call", RIGHT_TOOL: "the choice of tool", HELD_BACK: "asking for a missing value"}


class Point(NamedTuple):
    """A sentence, in two parts so that the first can stand out."""

    subject: str
    rest: str = ""

    def __str__(self) -> str:
        return f"{self.subject} {self.rest}".strip()


class Headline(NamedTuple):
    action: str
    title: str
    reasons: list[str]
    basis: str  # the models and the samples
    points: dict[str, list[Point]]  # by heading: what is better, and what is worse
    # Only these may quote a sample.
    warning: str = ""
    wordings: tuple[Wording, ...] = ()
    example: Example | None = None

    @property
    def wordings_heading(self) -> str:
        headings = {"ship": "The wording to ship", "block": "What changed since the older run"}
        return headings.get(self.action, "The wording that leads")

    def __str__(self) -> str:
        lists = (f"{heading}: {' '.join(map(str, points))}" for heading, points in self.points.items())
        return "\n".join(filter(None, [" ".join([self.title, *self.reasons]), self.basis, *lists]))


class Grounds:
    """The sentences for one decision. None of them quotes a sample."""

    def __init__(self, analysis: Analysis, decision: Decision, gate: Gate | None, floor: Floor | None) -> None:
        self._analysis, self._decision, self._gate, self._floor = analysis, decision, gate, floor
        lead = decision.lead
        self.favoured = [lead.arm._replace(model="")] if lead else decision.winners
        self._own = [change for change in analysis.comparison if change.arm._replace(model="") in self.favoured]
        # The greatest first, and parameters before the rows that sum them up.
        self.gains = sorted(
            (change for change in self._own if change.verdict == "better"),
            key=lambda change: (change.parameter == WHOLE_CALL, change.parameter in SUMMARY_ROWS, -change.gain),
        )
        self._base = [cell for cell in analysis.accuracy if self._is_baseline(cell) and cell.accuracy is not None]
        weak = (cell for cell in self._base if cell.parameter != WHOLE_CALL and cell.accuracy != 1)
        self.weakest = sorted(weak, key=lambda cell: (-_missed(cell), cell.parameter not in SUMMARY_ROWS))

    def _is_baseline(self, cell: Figures) -> bool:
        return cell.arm.variant in (BASELINE, self._analysis.design.pool(BASELINE))

    def headline(self) -> Headline:
        action = self._decision.action
        if self._analysis.is_empty:
            return Headline(action, "No reply arrived.", [], "", {})
        if not self._analysis.accuracy:
            return Headline(action, "No sample has a label yet.", ["So there is no accuracy to report."], "", {})
        points = {
            "What it fixes": self._fixes(),
            "What got worse": [*self._harm_done(), *self._falls(), *self._rivals()],
            "What goes wrong most": self._weak_rows() if action == "keep" else [],
        }
        reasons = [*self._reasons(), *self._held_out(), *self._gates_answer(), *self._floors_answer(), *self._detours()]
        return Headline(action, self._title(), reasons, self._basis(), {key: own for key, own in points.items() if own})

    def _title(self) -> str:
        analysis, decision = self._analysis, self._decision
        if decision.action == "ship":
            return analysis.design.shipping(decision.winners)
        if decision.action == "block":
            return "Do not ship the baseline as it is."
        if lead := decision.lead:
            tools = [tool.name for tool in analysis.suite.tools if lead.parameter in tool.paths]
            kind = f" for {tools[0]}" if tools and len(analysis.suite.tools) > 1 else ""
            return f"Get about {counted(decision.more_samples, 'more sample')}{kind}."
        return "Keep the baseline until the run is finished." if analysis.unanswered else "Keep the baseline."

    def _reasons(self) -> Iterator[str]:
        analysis, decision = self._analysis, self._decision
        if decision.action == "block":
            yield "It does worse than in the older run, by more than luck."
        elif lead := decision.lead:
            yield f"So far {lead.arm} leads on {_named(lead.parameter)}{self._on(lead.arm)} ({_move(lead)} right)."
            yield "That could still be luck, so keep today's wording for now."
        elif decision.action == "keep":
            yield from self._why_keep()
            whole = [f"{cell.accuracy:.0%}{self._on(cell.arm)}" for cell in self._base if cell.parameter == WHOLE_CALL]
            if whole and not analysis.design.winners_name:
                yield f"Under today's wording, the share of wholly right calls is {listing(whole, len(whole))}."
        elif analysis.design.winners_name:
            yield f"Better than today's by more than luck: {listing(list(map(str, decision.winners)))}."
            yield "The sweep tried each in a mix, so make one run of them together first."
        else:
            calls = [change for change in self._own if change.parameter == WHOLE_CALL]
            moves = [_move(change) + self._on(change.arm) for change in calls]
            yield f"That wording takes the share of wholly right calls from {listing(moves, len(moves))}."
            if not any(change.verdict == "better" for change in calls):
                yield "This alone could be luck, but what it fixes is not."

    def _why_keep(self) -> Iterator[str]:
        analysis = self._analysis
        if analysis.record.tuned_on and not analysis.suite.variants:
            yield "No wording beat it while tuning, so nothing is recommended."
        elif not analysis.suite.variants:
            yield "No other wording was tested yet: write one, or let improve propose some."
        elif analysis.unanswered:
            yield "Not every wording has had its turn."
        elif all(change.verdict == "untested" for change in analysis.comparison):
            yield "No other wording could be tested: the notes below say why."
        elif self._decision.objections:
            yield "No other wording helps without doing harm."
        elif any(change.verdict == "better" for change in analysis.comparison):
            yield "No other wording improves what it rewords by more than luck."
        else:
            yield "No other wording is better by more than luck."

    def _held_out(self) -> Iterator[str]:
        analysis = self._analysis
        if not analysis.record.tuned_on or not analysis.suite.variants:
            return
        before, after = analysis.wrong_parameters()
        errors = f"With the new wording, parameter errors go from {before:,} to {after:,}"
        if self._decision.action != "ship":
            yield f"{errors}, and nothing is recommended."
        else:
            yield f"{errors} ({1 - after / before:.0%} fewer)." if after < before else f"{errors}."

    def _gates_answer(self) -> Iterator[str]:
        if not (gate := self._gate):
            return
        if gate.flaw:
            yield f"The gate has no answer: {gate.flaw}"
        elif not gate.falls:
            yield "Nothing is worse than in the older run by more than luck."
        elif self._decision.action != "block":
            yield "But the gate fails, since something is worse than in the older run."

    def _floors_answer(self) -> Iterator[str]:
        if not (floor := self._floor):
            return
        rows = [
            f"{_named(cell.parameter)} ({cell.accuracy:.1%} with {cell.arm.variant}{self._on(cell.arm)})"
            for cell in floor.under(self._analysis)
        ]
        least = f"{floor.share * 100:g}%"
        if rows:
            yield f"The gate fails. Under its {least}: {listing(rows)}."
        else:
            yield f"No figure of {listing(list(floor.variants))} is under the gate's {least}."

    def _detours(self) -> Iterator[str]:
        """Where most misses stop at one other tool, the figures say little of the parameters that they blame."""
        graded = self._analysis.graded
        missed = [each for each in graded if each.grade.outcome not in ("correct", "error", "unlabelled")]
        for tool in unanswered_tools(missed):
            count = sum(tool in called_instead(each) for each in missed)
            if count > len(missed) / 2:
                yield f"In {count:,} of {len(missed):,} wrong replies the model called {no_result(tool)}."

    def _basis(self) -> str:
        analysis = self._analysis
        answered = [each for each in analysis.graded if each.sample.is_scored and each.grade.outcome != "error"]
        samples = {each.sample.id: each.sample for each in answered}.values()
        models = list(dict.fromkeys(each.trial.model for each in answered))
        size = counted(len(samples), "held-out sample" if analysis.record.tuned_on else "sample")
        written = sum(sample.is_model_written for sample in samples)
        share = "all" if written == len(samples) else f"{written:,}"
        marked = f", {share} of them marked model-written" if written else ""
        return f"Tested on {listing(models, len(models))} with {size}{marked}."

    def _fixes(self) -> list[Point]:
        gains = [change for change in self.gains if change.parameter != WHOLE_CALL] or self.gains
        points = [
            Point(_label(each.parameter), f"{_move(each)} right{self._on(each.arm)} ({_tally(each)}).")
            for each in gains[:MOST_NAMED]
        ]
        if rest := gains[MOST_NAMED:]:
            points.append(Point("Also better:", f"{self._moves(rest, MOST_NAMED)}."))
        gaining = {change.arm.model for change in gains}
        if gains and (others := [model for model in self._analysis.models if model not in gaining]):
            points.append(Point("No clear gain", f"on {listing(others, len(others))}."))
        return points

    def _harm_done(self) -> Iterator[Point]:
        """By what is favoured. It has no `worse` verdict, but its reader still wants to know of every dip."""
        if not self.favoured:
            return
        name = "the winners" if self.favoured[0].changed else self.favoured[0].variant
        own = [each for each in self._own if not each.arm.changed or each.edited]  # the rest is its neighbours' doing
        dips = sorted((each for each in own if each.delta < -ROUNDING), key=lambda change: change.delta)
        broke = {number for change in own for number in change.broke}
        if dips:
            yield Point(f"Nothing for certain under {name}.", f"Lower, perhaps by luck: {self._moves(dips, 6)}.")
        elif broke:
            yield Point(f"No figure fell under {name},", f"though {counted(len(broke), 'sample')} gained a mistake.")
        else:
            yield Point(f"Nothing under {name}.")

    def _falls(self) -> Iterator[Point]:
        for arm, falls in by_candidate(self._gate.falls if self._gate else []).items():
            yield Point(str(arm), f"is worse than in the older run on {self._moves(falls, len(falls))}.")

    def _rivals(self) -> Iterator[Point]:
        worse = by_candidate(change for change in self._analysis.comparison if change.verdict == "worse")
        for arm, falls in worse.items():
            yield Point(str(arm), f"is worse on {self._moves(falls, len(falls))}. Do not ship it.")
        for arm, harm in self._decision.objections.items():
            if arm not in worse:
                yield Point(str(arm), f"is not recommended: {harm}.")

    def _weak_rows(self) -> list[Point]:
        return [
            Point(
                _label(cell.parameter),
                f"{cell.accuracy:.0%} right{self._on(cell.arm)}, of {counted(cell.n, 'sample')}.",
            )
            for cell in self.weakest[:MOST_NAMED]
        ]

    def _on(self, arm: Arm) -> str:
        return f" on {arm.model}" if len(self._analysis.models) > 1 else ""

    def _moves(self, changes: list[Change], most: int) -> str:
        by_model = defaultdict(list)
        for change in changes:
            by_model[self._on(change.arm)].append(f"{_named(change.parameter)} ({_move(change)})")
        return "; ".join(listing(moves, most) + on_model for on_model, moves in by_model.items())


def _missed(cell: Figures) -> float:
    return round(cell.n * (1 - (cell.accuracy or 0)), 6)


def _label(row: str) -> str:
    return f"{_PLAINLY[row].capitalize() if row in _PLAINLY else row}:"


def _named(row: str) -> str:
    return _PLAINLY.get(row, row)


def _move(change: Change) -> str:
    """With a decimal where rounding would hide it."""
    is_hidden = abs(change.delta) > ROUNDING and f"{change.before:.0%}" == f"{change.after:.0%}"
    return f"{change.before:.{is_hidden:d}%} to {change.after:.{is_hidden:d}%}"


def _tally(change: Change) -> str:
    return f"{change.fixed:,} fixed, {change.broken:,} broken"
