"""A run set against an older one, or against a share. It passes only on what it compared."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.messages import is_system
from toolkit.runs.design import Arm
from toolkit.schema.tool import Tool, candidates
from toolkit.schema.variant import SYSTEM
from toolkit.scoring.analysis import Analysis, Figures, Graded
from toolkit.scoring.statistics import ROUNDING, tallies
from toolkit.scoring.verdicts import Contrast, aimed_at, compare
from toolkit.suite import Sample, Suite
from toolkit.suite.answer_key import expected_values

LEAST_PAIRED = 0.8
Label = dict[str, list[Any]]  # by path, the values expected; a tool's own path has an entry for each call


class Floor(NamedTuple):
    """A gate on a share: no row of these variants may be under it."""

    share: float
    variants: Sequence[str]

    def cells(self, analysis: Analysis) -> list[Figures]:
        named = {*self.variants, *map(analysis.design.pool, self.variants)}
        return [cell for cell in analysis.accuracy if cell.arm.variant in named]

    def under(self, analysis: Analysis) -> list[Figures]:
        least = self.share - ROUNDING
        return [cell for cell in self.cells(analysis) if cell.accuracy is not None and cell.accuracy < least]


class Gate:
    def __init__(self, new: Analysis, old: Analysis) -> None:
        self.new, self.old = new, old
        self.labelled = sum(sample.is_scored for sample in new.suite.samples)
        self.paired: dict[Arm, int] = {}  # the samples that are the same, and that the older run has a reply to
        self._samples, self._paths = _pairing(old.suite, new.suite)
        self.other_tools = _other_tools(old.suite, new.suite, self._samples, self._paths)
        self._why_no_gate = new.design.why_no_gate or old.design.why_no_gate
        self._contrasts: list[Contrast] = []
        for arm in new.arms:
            earlier = arm._replace(model=self.earlier_label(arm.model))
            if earlier in old.arms and not self._why_no_gate:
                self._set_against(arm, earlier)
        self.changes = compare(self._contrasts, new.rows, falls_only=True)
        self.falls = [change for change in self.changes if change.verdict == "worse"]

    def earlier_label(self, model: str) -> str:
        labels = self.old.models
        if model not in labels and model.startswith("local:") and "local" in labels:  # as 0.1.0 called it
            return "local"
        return labels[0] if len(labels) == 1 else model

    def older_trials(self, arm: Arm) -> list[tuple[str, Graded]]:
        """Those that pair with this arm's, each with today's id of its sample."""
        trials = self.old.arms[arm._replace(model=self.earlier_label(arm.model))]
        return [(self._samples[each.sample.id], each) for each in trials if each.sample.id in self._samples]

    def _set_against(self, arm: Arm, earlier: Arm) -> None:
        new, paths, older = self.new, self._paths, self.older_trials(arm)
        answered = [(new.numbers[name], each.grade) for name, each in older if each.grade.outcome != "error"]
        before = {paths.get(row, row): tally for row, tally in tallies(answered, new.groups).items()}
        now, then = _wordings(new, arm.variant), _wordings(self.old, arm.variant)
        reworded = [path for path, wording in now.items() if wording != then.get(path)]
        # Where more than wordings changed, or none did, every row is as likely to move as any other.
        is_aimed = reworded and earlier == arm and not self.other_tools
        aim = aimed_at(new.suite.tools, reworded) if is_aimed else frozenset(new.rows)
        self._contrasts.append(Contrast(arm, before, new.tallies[arm], aim))
        self.paired[arm] = len({number for number, _ in answered})

    @cached_property
    def guarded(self) -> set[tuple[str, str]]:
        """The models and rows that would be `worse` if every reply were wrong."""
        fallen = []
        for arm, before, _, aim in self._contrasts:
            fallen.append(Contrast(arm, before, {row: tally.all_wrong() for row, tally in before.items()}, aim))
        changes = compare(fallen, self.new.rows, falls_only=True)
        return {(change.arm.model, change.parameter) for change in changes if change.verdict == "worse"}

    @cached_property
    def flaw(self) -> str:
        """Why passing would mean nothing, if it would."""
        if self._why_no_gate:
            return self._why_no_gate
        for model in self.new.models:
            if not any(arm.model == model for arm in self.paired):
                return f"nothing was compared on {model}: the older run has only {', '.join(self.old.models)}."
        for arm, paired in self.paired.items():
            if paired < LEAST_PAIRED * self.labelled:
                return (
                    f"only {paired:,} of {self.labelled:,} labelled samples pair with the older run under "
                    f"{arm.variant}, and a gate takes four fifths: {self.labelled - len(self._samples):,} are new, or "
                    f"have other words or another label, and {len(self._samples) - paired:,} got no reply in the "
                    "older run. Make the older run again on these samples."
                )
        could_fail = {model for model, _ in self.guarded}
        if blind := [model for model in self.new.models if model not in could_fail]:
            return (
                f"the gate could not have failed on {blind[0]}: the older run got too few different samples right, "
                "so even a fall to 0% could be luck. Add samples, or gate on a share with --fail-under."
            )
        return ""


def _wordings(run: Analysis, variant: str) -> Json:
    offer = run.offers[variant]
    system = run.suite.wordings[SYSTEM] if offer.variant.system is None else offer.variant.system
    return {SYSTEM: system} | {
        path: tool.description_at(path) if parameter.children else (parameter.schema, parameter.required)
        for tool in offer.edited
        for path, parameter in tool.paths.items()
    }


def _other_tools(old: Suite, new: Suite, ids: dict[str, str], paths: dict[str, str]) -> int:
    """How many paired samples have another `offer`, or get other results from their lookups."""

    def given(suite: Suite, sample: Sample, names: dict[str, str]) -> tuple[set[str], Json]:
        results = {names.get(tool, tool): result for tool, result in suite.lookups(sample).items()}
        return {names.get(tool, tool) for tool in sample.offer}, results

    today = {sample.id: sample for sample in new.samples}
    return sum(given(old, was, paths) != given(new, today[ids[was.id]], {}) for was in old.samples if was.id in ids)


def _pairing(old: Suite, new: Suite) -> tuple[dict[str, str], dict[str, str]]:
    """Today's id of each older sample whose words and label are the same, and today's name for each older path."""
    pairs = _by_words(*([each for each in suite.samples if each.is_scored] for suite in (old, new)))
    labels = [(_label(old, before), _label(new, after)) for before, after in pairs]
    paths = _paths(old.tools, new.tools, labels)
    choices = {path: parameter.choices for tool in new.tools for path, parameter in tool.paths.items()}
    # A tool that was lost or added keeps its name, so that a label that calls it is seen to differ.
    kept = {name: name for name in (*old.tools_by_name, *new.tools_by_name)} | paths
    today = set(kept.values())

    def is_same(before: Label, after: Label) -> bool:
        renamed = {kept[path]: values for path, values in before.items() if path in kept}
        compared = renamed.keys() | (after.keys() & today)
        return all(_agree(renamed.get(path, []), after.get(path, []), choices.get(path, [])) for path in compared)

    return {was.id: now.id for (was, now), label in zip(pairs, labels, strict=True) if is_same(*label)}, paths


def _agree(before: list[Any], after: list[Any], choices: list[Any]) -> bool:
    """Whether two labels give a path the same values. One that the enum no longer has is taken to be respelled."""
    lasting = [value for value in before if not choices or value in choices or not isinstance(value, str | int)]
    return len(before) == len(after) and not Counter(map(repr, lasting)) - Counter(map(repr, after))


def _words(sample: Sample) -> Hashable:
    """What was said, less the system prompt and the names in earlier calls."""
    turns = [(each["role"], each.get("content")) for each in sample.messages if not is_system(each)]
    return repr((turns, sorted(sample.vars.items())))


# Where several samples have the same words, the closest likeness goes first.
_LIKENESSES: tuple[Callable[[Sample], Hashable], ...] = (
    lambda sample: repr((sample.messages, sample.vars, sample.offer, sample.expect)),
    lambda sample: (_words(sample), sample.id),
    _words,
)


def _by_words(old: list[Sample], new: list[Sample]) -> list[tuple[Sample, Sample]]:
    pairs: list[tuple[Sample, Sample]] = []
    for likeness in _LIKENESSES:
        waiting = defaultdict(list)
        for sample in reversed(old):
            waiting[likeness(sample)].append(sample)
        for sample in new:
            if alike := waiting.get(likeness(sample)):
                pairs.append((alike.pop(), sample))
        taken_old, taken_new = {before.id for before, _ in pairs}, {after.id for _, after in pairs}
        old = [sample for sample in old if sample.id not in taken_old]
        new = [sample for sample in new if sample.id not in taken_new]
    return pairs


def _label(suite: Suite, sample: Sample) -> Label:
    label = defaultdict(list)
    for path in sample.ask:
        for tool, parameter in candidates(suite.tools, path):
            label[tool.name].append({"(asked)": True})
            label[parameter.path].append({"(asked)": True})
    for name, arguments in sample.expect or ():
        label[name].append({})
        for parameter, value in expected_values(suite.tools_by_name[name].root, arguments, matchers=True):
            label[parameter.path.removesuffix("[]")] += value if isinstance(value, list) else [value]
    return dict(label)


def _paths(old: Sequence[Tool], new: Sequence[Tool], labels: list[tuple[Label, Label]]) -> dict[str, str]:
    """A name that is gone became the new name that the same samples give the same values."""
    lasting = {path for tool in old for path in tool.paths} & {path for tool in new for path in tool.paths}
    together: Counter[tuple[str, str]] = Counter()
    for before, after in labels:
        for was in before.keys() - lasting:
            for now in after.keys() - lasting:
                together[was, now] += 2 if before[was] == after[now] else 1
    by_name = {tool.name: tool for tool in new}
    paths = _matched({tool.name: tool.name for tool in old}, {name: name for name in by_name}, together)
    for tool in old:
        if tool.name in paths:
            paths |= _matched(_leaves(tool), _leaves(by_name[paths[tool.name]]), together)
    return paths


def _leaves(tool: Tool) -> dict[Any, str]:
    return {leaf.keys: leaf.path for leaf in tool.root.leaves}


def _matched(old: dict[Any, str], new: dict[Any, str], together: Counter[tuple[str, str]]) -> dict[str, str]:
    """Each old path with its new one: of the same name, or else by the labels, or else in the same place."""
    found = {path: new[name] for name, path in old.items() if name in new}
    gone = [(place, path) for place, (name, path) in enumerate(old.items()) if name not in new]
    added = [(place, path) for place, (name, path) in enumerate(new.items()) if name not in old]
    options = [(together[was, now], here == there, was, now) for here, was in gone for there, now in added]
    for evidence, is_in_place, was, now in sorted(options, reverse=True):
        if (evidence or is_in_place) and was not in found and now not in found.values():
            found[was] = now
    return found
