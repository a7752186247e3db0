"""The Samples tab: a list to browse, a queue of drafts to label, and what the labels cover."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import mean
from typing import Any, NamedTuple

from toolkit.report import Run, tables
from toolkit.schema.tool import Parameter
from toolkit.suite import Sample, Suite
from toolkit.suite.answer_key import AnswerKey, unexpected_choices
from toolkit.suite.cells import as_typed
from toolkit.suite.formats import FORMATS
from toolkit.suite.importing import imported, unread_notice
from toolkit.widgets import labels
from toolkit.widgets.chat import bubble, call_card, conversation
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.markup import Choice, Pager, Tabs, Text, attribute, button, chip, el, empty, hint, table, upload
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, counted

PROSE_WORDS = 5  # the mean length from which no two writers would agree on a value

FILTERS: dict[str, Callable[[Suite, Sample], object]] = {
    "All": lambda suite, sample: True,
    "Labelled": lambda suite, sample: not sample.is_draft,
    "Drafts": lambda suite, sample: sample.is_draft,
    "Faulty labels": lambda suite, sample: labels.fault_of(suite.answer_key, sample),
    "Left out of runs": lambda suite, sample: sample.skip,
}
_SEARCH = [
    attribute("words", "Search", Text("Words, a tag, a tool or a value", live=True), look="widest"),
    attribute("kind", "Show", Choice(list(FILTERS))),
]


class SamplesPage(Page):
    words, kind = "", "All"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tabs, self._pager, self._form, self._review = Tabs("Browse"), Pager(10), LabelForm(self), Review(state)
        self._expected = Remembered(lambda suite: suite.with_samples(labels.in_sight(suite)).coverage())

    def draw(self) -> Any:
        parts = {"Browse": self._browse, "Review": self._review.html, "Coverage": self._coverage}
        drafts = len(labels.to_review(self.state.suite))
        file = upload("Upload a spreadsheet or chat log", self._read, ",".join(FORMATS))
        yield el("div.row.toolbar", self._tabs.html(parts, Review=drafts and f"{drafts:,}"), file)
        yield parts[self._tabs.current]()

    def _read(self, name: str, data: bytes) -> None:
        before = self.state.suite
        found = imported(before, name, data)
        self.state.change(before.add_samples(found.samples))
        new = self.state.suite.samples[len(before.samples) :]
        drafts = any(sample.is_draft for sample in new)
        advice = " Those with no label are not scored until you give them one." if drafts else ""
        advice += f" {unread_notice(found.unread)}" if found.unread else ""
        self.say(f"Added {counted(len(new), 'sample')} from {name}.{advice}")
        self._tabs.open("Review" if drafts else "Browse")

    def _browse(self) -> Any:
        if self._form.is_open:
            return self._form.html()
        suite, words = self.state.suite, self.words.strip().casefold()
        visible = labels.in_sight(suite)
        found = [each for each in visible if FILTERS[self.kind](suite, each) and (not words or words in _text(each))]
        shown, pager = self._pager.part(found, about=(words, self.kind))
        if found:
            body = table(["Conversation", "Expected", "Tags", ""], map(self._row, shown), "samples")
        elif visible:
            body = empty("No sample matches", "Loosen the search.")
        else:
            body = empty("No samples yet", "Upload a spreadsheet or a chat log, or add a sample by hand.")
        held = len(suite.samples) - len(visible)
        hidden = held > 0 and hint(f"{counted(held, 'held-out sample')} not shown.")
        search = el("div.row", (field.html(self) for field in _SEARCH), button("+ Sample", self._edit, ""))
        return search, body, pager, hidden

    def _row(self, sample: Sample) -> Any:
        fault = labels.fault_of(self.state.suite.answer_key, sample)
        said = clipped(sample.last_words or as_typed(sample.vars), 200)
        earlier = len(sample.messages) > 1 and chip(counted(len(sample.messages), "message"))
        buttons = [
            button("Edit", self._edit, sample.id, look="quiet"),
            button("Use" if sample.skip else "Skip", self._skip, sample.id, look="quiet", title="In or out of runs"),
            button("Delete", self._delete, sample.id, look="quiet"),
        ]
        return (
            el("div", said, " ", earlier, title=f"{sample.id} {sample.source}"),
            [_label(sample), fault and el("div.finding.bad", fault)],
            [map(chip, sample.tags), bool(sample.skip) and chip("skipped", "warn")],
            el("div.actions", buttons),
        )

    def _edit(self, sample_id: str) -> None:
        sample = next((each for each in self.state.suite.samples if each.id == sample_id), Sample())
        self._form.begin(sample, labels.TYPED)

    def _skip(self, sample_id: str) -> None:
        suite = self.state.suite
        toggled = (replace(each, skip=not each.skip) if each.id == sample_id else each for each in suite.samples)
        self.state.change(suite.with_samples(toggled))

    def _delete(self, sample_id: str) -> None:
        suite = self.state.suite
        self.state.change(suite.with_samples(each for each in suite.samples if each.id != sample_id))

    def _coverage(self) -> Any:
        expected = self._expected(self.state.suite)
        leaves = [leaf for tool in self.state.suite.tools for leaf in tool.root.leaves]
        shown, pager = self._pager.part(sorted(leaves, key=lambda leaf: len(expected[leaf.path])))
        rows = (self._leaf_row(leaf, expected[leaf.path]) for leaf in shown)
        yield hint("What the labels exercise, the least first. Prose can be scored only on being given.")
        yield table(["Parameter", "Values expected", "Allowed, but never expected", "Scoring"], rows), pager

    def _leaf_row(self, leaf: Parameter, values: list[Any]) -> Any:
        lengths = [len(value.split()) for value in values if isinstance(value, str)]
        if leaf.path in self.state.suite.presence_only:
            scoring, other = chip("only on being given", "info"), "Score the value"
        elif leaf.is_free_text and lengths and mean(lengths) >= PROSE_WORDS:
            scoring, other = chip("looks like prose", "warn"), "Score only presence"
        else:
            scoring, other = el("span", "by value"), "Score only presence" if leaf.is_free_text else ""
        return (
            el("code", leaf.path),
            f"{len(values):,}" if values else chip("none", "bad"),
            clipped(", ".join(map(as_typed, unexpected_choices(leaf, values))), 120),
            el("div.actions", scoring, other and button(other, self._toggle_presence, leaf.path, look="quiet")),
        )

    def _toggle_presence(self, path: str) -> None:
        suite = self.state.suite
        self.state.change(suite.with_settings(presence_only=sorted(suite.presence_only ^ {path}) or None))


def _text(sample: Sample) -> str:
    text = f"{sample.id} {sample.last_words} {sample.tags} {sample.expect or ''} {sample.ask} {sample.source}"
    return text.casefold()


def _label(sample: Sample) -> Any:
    if sample.is_draft:
        yield chip("draft", "warn")
    elif not sample.expect:
        yield chip(f"ask for {', '.join(sample.ask)}" if sample.ask else "no call")
    for tool, arguments in sample.expect or ():
        values = (el("span", el("i", name), " ", clipped(as_typed(value), 60)) for name, value in arguments.items())
        yield el("div.label", el("b", tool), values)


class Proposal(NamedTuple):
    sample: Sample  # a draft, with a run's reply as `proposed` where it had none
    fault: str  # why what is proposed cannot be a label
    answers: list[tuple[str, str]]  # where variants disagree: their names, and what they replied

    @property
    def is_acceptable(self) -> bool:
        return self.sample.proposed is not None and not self.fault


def _proposers(key: AnswerKey, run: Run | None) -> dict[str, Remembered[Proposal]]:
    """One for each draft's id, since checking thousands is too slow to do again after each key."""
    graded = run.analysis.graded if run else []
    replies = {each.sample.id: each for each in reversed(graded) if each.grade.outcome == "unlabelled"}
    answers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    if run and replies:
        for found in tables.disagreements(run.analysis):
            answers[found["sample"]].append((found["variants"], found["reply"]))

    def propose(draft: Sample) -> Proposal:
        reply = replies.get(draft.id)
        if draft.proposed is None and reply and reply.sample.says_the_same(draft):
            draft = replace(draft, proposed=reply.grade.calls, source=f"model {reply.trial.model}")
        return Proposal(draft, labels.fault_of(key, replace(draft, expect=draft.proposed)), answers[draft.id])

    return defaultdict(lambda: Remembered(propose))


class Review(Page):
    """Labelling drafts, one key each. The buttons name their draft, so a key that bounces accepts none unseen."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._proposers, self._form = Remembered(_proposers), LabelForm(self)
        self._queue: dict[str, Proposal] = {}
        self._skipped: dict[str, int] = {}  # they go to the back, in the order of skipping

    def draw(self) -> Any:
        if self._form.is_open:
            return self._form.html()
        suite = self.state.suite
        proposers = self._proposers(suite.answer_key, None if self.state.running else self.state.run)
        self._queue = {draft.id: proposers[draft.id](draft) for draft in labels.to_review(suite)}
        if not self._queue:
            advice = "Upload a chat log, and each assistant turn in it waits here to be accepted or corrected."
            return empty("Nothing to review", advice)
        first, ready = min(self._queue.values(), key=self._rank), len(self._ready())
        buttons = el(
            "div.actions",
            button("Accept", self._accept, first.sample.id, look="primary", key="a", disabled=not first.is_acceptable),
            button("Correct", self._correct, first.sample.id, key="c"),
            button("Skip", self._skip, first.sample.id, key="s"),
            hint(f"{counted(len(self._queue), 'draft')} left"),
            ready > 1 and button(f"Accept all {ready:,} valid", self._accept_all, look="quiet.last"),
        )
        said = el("div.stack", el("h3", "Conversation"), conversation(suite.conversation(first.sample)))
        card = el("div.card.halves", said, el("div.stack", self._proposed(*first)))
        return el("div.stack", buttons, card, data_focus="", tabindex=-1)

    def _rank(self, each: Proposal) -> tuple[int, bool, bool, bool]:
        """Invalid calls come first, then disagreements between variants, and last those with nothing proposed."""
        return self._skipped.get(each.sample.id, 0), not each.fault, not each.answers, each.sample.proposed is None

    def _ready(self) -> list[str]:
        return [name for name, proposal in self._queue.items() if proposal.is_acceptable]

    def _proposed(self, sample: Sample, fault: str, answers: list[tuple[str, str]]) -> Any:
        key = self.state.suite.answer_key
        yield el("h3", "Proposed label ", sample.source and chip(f"from {sample.source}"))
        if sample.proposed is None:
            yield hint(sample.note or "None yet. Run the suite and the model proposes one, or label it with Correct.")
        elif not sample.proposed:
            yield el("div.call", el("b", "No call"))
            yield sample.note and bubble({"role": "assistant", "content": sample.note})
        for call in sample.proposed or ():
            yield call_card(*call, key.validator(call.tool) if call.tool in key.tools else None)
        if fault:
            yield hint("It cannot be a label as it is. Correct it, or skip it.", title=fault)
        if answers:
            yield el("h3", "The variants disagree")
            yield (el("div", chip(names), el("code.value", clipped(reply, 400))) for names, reply in answers)

    def _accept(self, *ids: str) -> None:
        suite, drafts = self.state.suite, {name: self._queue[name].sample for name in ids}
        self.state.change(suite.with_samples(drafts.get(each.id, each) for each in suite.samples).accept(*ids))

    def _accept_all(self) -> None:
        ready = self._ready()
        self._accept(*ready)
        self.say(f"Accepted {len(ready):,} proposals unread. Any mistake in them is now a label.", "info")

    def _skip(self, sample_id: str) -> None:
        self._skipped[sample_id] = max(self._skipped.values(), default=0) + 1

    def _correct(self, sample_id: str) -> None:
        sample = self._queue[sample_id].sample
        self._form.begin(sample, f"{sample.source}, corrected" if sample.source else labels.TYPED)
