"""A run set against an older one. It passes only on what it compared."""

from collections.abc import Iterable
from functools import cached_property

from toolkit.files import Json
from toolkit.schema.tool import Tool
from toolkit.scoring.analysis import Analysis, Arm
from toolkit.scoring.pairing import pairing
from toolkit.scoring.tally import tallies
from toolkit.scoring.verdicts import Contrast, aimed_at, judged

LEAST_PAIRED = 0.8


class Gate:
    def __init__(self, new: Analysis, old: Analysis) -> None:
        self.new, self.old = new, old
        self._pairing = pairing(old.suite, new.suite)
        self.labelled = sum(sample.is_scored for sample in new.suite.samples)
        self._contrasts: dict[Arm, Contrast] = {}
        self.paired: dict[Arm, int] = {}  # the samples that are the same, and that the older run has a reply to
        for arm in new.arms:
            if (earlier := self._earlier(arm)) in old.arms and not arm.changed:
                self._compare(arm, earlier)

    def _earlier(self, arm: Arm) -> Arm:
        labels = self.old.models
        if arm.model not in labels and arm.model.startswith("local:") and "local" in labels:  # as 0.1.0 called it
            return arm._replace(model="local")
        return arm._replace(model=labels[0]) if len(labels) == 1 else arm

    def answered_by(self, model: str) -> tuple[str, str]:
        """The model behind a name in the older run, and now."""
        return self.old.answering(self._earlier(Arm(model, "")).model), self.new.answering(model)

    def _compare(self, arm: Arm, earlier: Arm) -> None:
        new, (samples, paths) = self.new, self._pairing
        answered = [
            (new.numbers[samples[sample.id]], grade)
            for _, sample, grade in self.old.arms[earlier]
            if sample.id in samples and grade.outcome != "error"
        ]
        before = {paths.get(row, row): tally for row, tally in tallies(answered, new.groups).items()}
        now, then = (_wordings(side.offers[arm.variant].edited) for side in (new, self.old))
        changed = [path for path, wording in now.items() if wording != then.get(path)]
        aim = aimed_at(new.suite.tools, changed) if changed and earlier == arm else frozenset(new.rows)
        self._contrasts[arm] = Contrast(arm.labels, before, new.tallies[arm], aim)
        self.paired[arm] = len({number for number, _ in answered})

    @cached_property
    def cells(self) -> list[Json]:
        return judged(self._contrasts.values(), self.new.rows, falls_only=True)

    @property
    def falls(self) -> list[Json]:
        return [cell for cell in self.cells if cell["verdict"] == "worse"]

    @cached_property
    def guarded(self) -> set[tuple[str, str]]:
        """The models and rows that would be `worse` if every reply were wrong."""
        fallen = (
            each._replace(after={row: tally.all_wrong() for row, tally in each.before.items()})
            for each in self._contrasts.values()
        )
        cells = judged(fallen, self.new.rows, falls_only=True)
        return {(cell["model"], cell["parameter"]) for cell in cells if cell["verdict"] == "worse"}

    @cached_property
    def flaw(self) -> str:
        """Why passing would mean nothing, if it would."""
        if self.new.record.mixes or self.old.record.mixes:
            return "a sweep mixes its wordings, so it cannot be compared with another run. Use `paramlab run` for both."
        for model in self.new.models:
            if not any(arm.model == model for arm in self.paired):
                return f"nothing was compared on {model}: the older run has only {', '.join(self.old.models)}."
        for arm, paired in self.paired.items():
            if paired < LEAST_PAIRED * self.labelled:
                same = len(self._pairing.samples)
                causes = {
                    "are new, or have other words or another label": self.labelled - same,
                    "got no reply in the older run": same - paired,
                }
                why = " and ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
                return (
                    f"only {paired:,} of {self.labelled:,} labelled samples pair with the older run under "
                    f"{arm.variant}, and a gate takes four fifths: {why}. Make the older run again on these samples."
                )
        could_fail = {model for model, _ in self.guarded}
        if blind := [model for model in self.new.models if model not in could_fail]:
            return (
                f"the gate could not have failed on {blind[0]}: the older run got too few different samples right, "
                "so even a fall to 0% could be luck. Add samples, or gate on a share with --fail-under."
            )
        return ""


def _wordings(tools: Iterable[Tool]) -> Json:
    return {
        path: tool.description_at(path) if parameter.children else (parameter.schema, parameter.required)
        for tool in tools
        for path, parameter in tool.paths.items()
    }
