"""A run's record, graded and summed up. Every table and report is a view of this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from toolkit.files import Json
from toolkit.models.exchange import Reply
from toolkit.runs.design import Arm
from toolkit.runs.record import Record, Trial
from toolkit.runs.replies import MOST_STEPS, Lookups
from toolkit.schema.offer import untested_on_ollama
from toolkit.schema.tool import Tool, find
from toolkit.schema.variant import BASELINE, Variant
from toolkit.scoring.grading import Grade, Grader, Score
from toolkit.scoring.statistics import HELD_BACK, RIGHT_TOOL, SUMMARY_ROWS, WHOLE_CALL, Tally, tallies
from toolkit.scoring.verdicts import Change, Contrast, aimed_at, compare
from toolkit.suite import Sample


class Graded(NamedTuple):
    trial: Trial
    sample: Sample
    grade: Grade


class Miss(NamedTuple):
    graded: Graded
    score: Score | None  # None in a summary row, where the trial as a whole is the miss

    @property
    def outcome(self) -> str:
        return (self.score or self.graded.grade).outcome


class Figures(NamedTuple):
    """One arm in one row, which is a cell of the heat map. Where nothing tests a parameter, it has no accuracy."""

    arm: Arm
    parameter: str
    n: int
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    when_given: float | None = None
    invented_rate: float | None = None
    when_called: float | None = None
    change: Change | None = None  # against the baseline


class Analysis:
    def __init__(self, record: Record) -> None:
        self.record, self.suite, self.design = record, record.suite, record.design
        self.offers = record.design.offers(record.suite, record.strict)
        self.models: list[str] = [model["label"] for model in record.models]
        self.numbers = {sample.id: number for number, sample in enumerate(self.suite.samples)}
        self.groups = np.array([self.suite.groups[sample.id] for sample in self.suite.samples], dtype=np.int64)
        grader, self.graded, sent = Grader(self.suite), [], defaultdict(list)
        for stored in record.trials:
            sample = self.suite.samples[self.numbers[stored.sample]]
            trial = _as_labelled(stored, Lookups(self.suite, sample, self.offers[stored.variant]))
            self.graded.append(Graded(trial, sample, grader.grade(sample, self.offers[trial.variant], trial.reply)))
            sent[trial.model, trial.variant].append(self.graded[-1])
        self.errors = sum(each.grade.outcome == "error" for each in self.graded)
        self.unanswered = sum(map(self.is_unanswered, self.graded))  # they count among the errors
        self.is_empty = self.errors == len(self.graded)
        self.arms = {
            arm: [each for name in names for each in sent[model, name]]
            for model in self.models
            for arm, names in self.design.arms(model, self.suite).items()
        }
        # A pool has each trial once, though that may be in several arms. In an ordinary run, the pools are the arms.
        self.pools: dict[Arm, list[Graded]] = {}
        for (model, name), graded in sent.items():
            if graded:
                self.pools.setdefault(Arm(model, self.design.pool(name)), []).extend(graded)

    def is_unanswered(self, graded: Graded) -> bool:
        """Whether it has no reply only because the run stopped. Its error then gives the record's reason for that."""
        return bool(self.record.stopped) and graded.trial.reply.error.endswith(self.record.stopped)

    def looked_up(self, graded: Graded) -> list[Json]:
        """The messages between a sample and the reply that was scored."""
        trial = graded.trial
        return Lookups(self.suite, graded.sample, self.offers[trial.variant]).messages(trial.earlier)

    def answering(self, label: str) -> str:
        """The model that the server said answered, or else the one that was asked for."""
        named = (trial.reply.model for trial in self.record.trials if trial.model == label and trial.reply.model)
        return next(named, str(self.record.models[self.models.index(label)]["name"]))

    @cached_property
    def tallies(self) -> dict[Arm, dict[str, Tally]]:
        return {arm: self._tallied(graded) for arm, graded in self.arms.items()}

    def _tallied(self, graded: Iterable[Graded]) -> dict[str, Tally]:
        labelled = ((self.numbers[sample.id], grade) for _, sample, grade in graded if not sample.is_draft)
        return tallies(labelled, self.groups)

    @cached_property
    def rows(self) -> list[str]:
        """The summary rows, then each parameter that was scored, in the schema's order."""
        scored = {row for tallied in self.tallies.values() for row in tallied}
        leaves = [leaf.path for tool in self.suite.tools for leaf in tool.root.leaves]
        return [row for row in (*SUMMARY_ROWS, *leaves) if row in scored]

    @cached_property
    def valueless(self) -> list[str]:
        """The parameters that no label and no reply gives a value, so that nothing is known of them."""
        tested = {row for tallied in self.tallies.values() for row, tally in tallied.items() if tally.has_value}
        return [row for row in self.rows if row not in tested and row not in SUMMARY_ROWS]

    def rows_under(self, path: str) -> list[str]:
        """A tool or an object has several."""
        return [path] if path in SUMMARY_ROWS else [leaf.path for leaf in find(self.suite.tools, path)[1].leaves]

    def rows_of(self, arm: Arm) -> list[str]:
        """The rows that an arm speaks for. One path's wording speaks only for those that it aims at."""
        if not arm.changed:
            return self.rows
        aim = aimed_at(self.suite.tools, [arm.changed]) - {WHOLE_CALL}
        return [row for row in self.rows if row in aim]

    @cached_property
    def accuracy(self) -> list[Figures]:
        changes = {(change.arm, change.parameter): change for change in self.comparison}
        table = [
            figures._replace(change=changes.get((arm, figures.parameter)))
            for arm, tallied in self.tallies.items()
            for figures in self._figures(arm, tallied, self.rows_of(arm))
        ]
        # Where a pool is no arm, it gives the summary rows and the parameters that no arm speaks for.
        spoken_for = {figures.parameter for figures in table}
        rest = [row for row in self.rows if row in SUMMARY_ROWS or row not in spoken_for]
        pools = [pool for pool in self.pools if pool not in self.arms]
        return [each for pool in pools for each in self._figures(pool, self._tallied(self.pools[pool]), rest)] + table

    def by_tag(self, rows: list[str] | None = None) -> Iterator[tuple[str, Figures]]:
        """The figures of these rows, or of all, on the samples that have each tag."""
        for arm, graded in self.arms.items():
            own, tagged = [row for row in self.rows_of(arm) if not rows or row in rows], defaultdict(list)
            for each in graded:
                for tag in each.sample.tags:
                    tagged[tag].append(each)
            for tag in sorted(tagged):
                for figures in self._figures(arm, self._tallied(tagged[tag]), own):
                    yield tag, figures

    def _figures(self, arm: Arm, tallied: dict[str, Tally], rows: list[str]) -> Iterator[Figures]:
        for row in filter(tallied.get, rows):
            tally = tallied[row]
            given, invented, called = (None, None, None) if row in SUMMARY_ROWS else tally.beside_accuracy()
            if row in self.valueless:
                yield Figures(arm, row, len(tally.samples), when_given=given, invented_rate=invented)
            else:
                yield Figures(arm, row, len(tally.samples), *tally.accuracy(), given, invented, called)

    @cached_property
    def comparison(self) -> list[Change]:
        """Each variant against the baseline."""
        contrasts = []
        for arm, tallied in self.tallies.items():
            if arm.variant != BASELINE:
                aim = aimed_at(self.suite.tools, arm.tested(self.suite).changes)
                contrasts.append(Contrast(arm, self.tallies[arm._replace(variant=BASELINE)], tallied, aim))
        changes = compare(contrasts, self.rows)
        for place, change in enumerate(changes):
            if change.arm in self.untested:
                note = f"{self.untested[change.arm]} this variant changes."
                changes[place] = change._replace(verdict="untested", needed=None, is_too_thin=False, note=note)
        return changes

    @cached_property
    def untested(self) -> dict[Arm, str]:
        """The arms whose edits never reached the model, each with the opening of a sentence that says why."""
        on_ollama = {trial.model for trial in self.record.trials if trial.reply.server == "ollama"}
        tools, labelled = self.suite.tools, [sample for sample in self.suite.samples if sample.is_scored]
        is_sent = [not labelled or any(sample.offers(tool.name) for sample in labelled) for tool in tools]
        found = {}
        for arm in self.arms:
            variant = arm.tested(self.suite)
            if not variant.edits or self.suite.rewords_system(variant):
                continue
            if not all(is_sent) and _changes_none(tools, variant, is_sent):
                found[arm] = "No labelled sample offers a tool that"
            elif arm.model in on_ollama and untested_on_ollama(tools, variant):
                found[arm] = "Ollama drops all that"
        return found

    def between_models(self) -> list[Change]:
        """Each model against the first."""
        first, aim = self.models[0], frozenset(self.rows)
        pairs = ((arm, arm._replace(model=first)) for arm in self.arms if arm.model != first)
        return compare((Contrast(arm, self.tallies[base], self.tallies[arm], aim) for arm, base in pairs), self.rows)

    @cached_property
    def misses(self) -> dict[Arm, dict[str, list[Miss]]]:
        """What went wrong in each arm or pool, and row."""
        return {arm: _misses_by_row(graded) for arm, graded in (self.pools | self.arms).items()}

    def wrong_parameters(self) -> tuple[int, int]:
        """How many there are in the first arm and in the last, on the samples that every arm completed."""
        unanswered = {each.sample.id for each in self.graded if each.grade.outcome == "error"}
        counts = []
        for arm in self.arms:
            misses = (miss for row, found in self.misses[arm].items() if row not in SUMMARY_ROWS for miss in found)
            counts.append(sum(miss.graded.sample.id not in unanswered for miss in misses))
        return counts[0], counts[-1]


def _as_labelled(trial: Trial, lookups: Lookups) -> Trial:
    """A label that changed after the run may make another step the one to score."""
    if not trial.earlier and not lookups.results:
        return trial
    for number, reply in enumerate(trial.steps, 1):
        if number == MOST_STEPS or not lookups.are_all_of(reply):
            return trial._replace(reply=reply, earlier=trial.steps[: number - 1])
    unsent = Reply(error="Under its new label the reply is a lookup, and the next step was never sent.")
    return trial._replace(reply=unsent, earlier=trial.steps)


def _changes_none(tools: Sequence[Tool], variant: Variant, is_sent: list[bool]) -> bool:
    """Whether a variant leaves alone every tool that is sent."""
    return all(new is old for old, new in compress(zip(tools, variant.apply(tools), strict=True), is_sent))


def _misses_by_row(trials: Iterable[Graded]) -> dict[str, list[Miss]]:
    found = defaultdict(list)
    for each in trials:
        if each.grade.outcome in ("correct", "error") or each.sample.is_draft:
            continue
        if not each.grade.has_right_tools:
            found[RIGHT_TOOL].append(Miss(each, None))
        found[WHOLE_CALL].append(Miss(each, None))
        for score in each.grade.scores:
            if score.outcome != "correct" and score.kind in ("leaf", "asked"):
                found[HELD_BACK if score.kind == "asked" else score.parameter].append(Miss(each, score))
    return dict(found)
