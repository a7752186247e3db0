"""Labelling drafts, one key each. The buttons name their draft, so a key that bounces accepts none unseen."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from toolkit.report import Run, tables
from toolkit.suite import Sample
from toolkit.suite.answer_key import AnswerKey
from toolkit.suite.sample import MODEL_WRITTEN
from toolkit.widgets import labels
from toolkit.widgets.chat import bubble, call_card, conversation
from toolkit.widgets.errands import PerSample
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.markup import button, chip, el, empty, hint
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, counted, listing

_QUEUE = ".wb-queue"  # aimed at after each key, since the next draft may be taller and reach under the notice
_WRITTEN = "A model wrote these words to fit the label. Check that they say all of it, and no more."


class Proposal(NamedTuple):
    sample: Sample  # a draft, with a run's reply as `proposed` where it had none
    fault: str  # why what is proposed cannot be a label
    answers: list[tuple[str, str]]  # where variants disagree: their names, and what they replied

    @property
    def is_acceptable(self) -> bool:
        return self.sample.proposed is not None and not self.fault


class ReviewPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._proposals, self._form = Remembered(self._proposer), LabelForm(self)
        self._queue: dict[str, Proposal] = {}
        self._put_off: dict[str, int] = {}  # they go to the back, in this order

    def _proposer(self, key: AnswerKey, run: Run | None) -> PerSample[Proposal]:
        graded = run.analysis.graded if run else []
        replies = {each.sample.id: each for each in reversed(graded) if each.grade.outcome == "unlabelled"}
        answers: dict[str, list[tuple[str, str]]] = defaultdict(list)
        if run and replies:
            for found in tables.disagreements(run.analysis):
                answers[found["sample"]].append((found["variants"], found["reply"]))

        def propose(draft: Sample) -> Proposal:
            reply = replies.get(draft.id)
            if draft.proposed is None and reply and reply.sample.says_the_same(draft):
                draft = replace(labels.relabelled(draft, f"model {reply.trial.model}"), proposed=reply.grade.calls)
            return Proposal(draft, labels.fault_of(key, draft.accepted()), answers[draft.id])

        return PerSample(self, propose)

    def draw(self) -> Any:
        if self._form.is_open:
            return self._form.html()
        state, drafts = self.state, labels.to_review(self.state.suite)
        proposals = self._proposals(state.suite.answer_key, None if state.running else state.run).of(drafts)
        if proposals is None:
            return empty("Checking the proposals…", f"There are {len(drafts):,}.")
        if not proposals:
            advice = "Upload a log, or have a model draft samples. Each then waits here to be accepted or corrected."
            can_run = state.tabs.current and any(not sample.is_draft for sample in state.suite.samples)
            return empty("Nothing to review", advice, can_run and button("Go to Run", state.tabs.open, "Run"))
        self._queue = {each.sample.id: each for each in proposals}
        first, ready = min(proposals, key=self._rank), self._ready()
        name = first.sample.id
        buttons = el(
            "div.actions",
            button("Accept", self._accept, name, look="primary", key="a", disabled=not first.is_acceptable),
            button("Correct", self._correct, name, key="c"),
            button("Reject", self._reject, name, key="r", title="It stays in the file, left out of runs"),
            button("See later", self._see_later, name, key="s", disabled=len(proposals) == 1),
            hint(f"{counted(len(proposals), 'draft')} left"),
            bool(ready[1:])
            and button(f"Accept all {len(ready):,} valid", self._accept_all, hash(ready), look="quiet.last"),
        )
        card = el("div.card.halves", el("div.stack", self._said(first.sample)), el("div.stack", self._proposed(*first)))
        return el("div.stack.queue", buttons, card, data_focus="", data_name="queue", tabindex=-1)

    def _rank(self, each: Proposal) -> tuple[int, bool, bool, bool]:
        """Invalid calls come first, then disagreements between variants, and last those with nothing proposed."""
        return self._put_off.get(each.sample.id, 0), not each.fault, not each.answers, each.sample.proposed is None

    def _ready(self) -> tuple[str, ...]:
        return tuple(name for name, proposal in self._queue.items() if proposal.is_acceptable)

    def _said(self, sample: Sample) -> Any:
        mark = sample.is_model_written and chip("model-written", "info")
        yield el("div.actions", el("h3", "Conversation"), mark, map(chip, sample.tags))
        yield conversation(self.state.suite.conversation(sample))
        yield sample.is_model_written and hint(_WRITTEN)

    def _proposed(self, sample: Sample, fault: str, answers: list[tuple[str, str]]) -> Any:
        key = self.state.suite.answer_key
        origin = sample.source and sample.source != MODEL_WRITTEN and chip(f"from {sample.source}")
        yield el("div.actions", el("h3", "Proposed label"), origin)
        if sample.proposed is None:
            yield hint(sample.note or "None yet. Run the suite and the model proposes one, or label it with Correct.")
        elif sample.ask:
            wanted = listing(list(sample.ask), len(sample.ask))
            yield el("div.call", el("b", f"Ask for {wanted}"), hint("The user left it out, so no tool is called."))
        elif not sample.proposed:
            yield el("div.call", el("b", "No call"))
            yield sample.note and bubble({"role": "assistant", "content": sample.note})
        for call in sample.proposed or ():
            yield call_card(*call, key.validator(call.tool) if call.tool in key.tools else None)
        if fault:
            yield hint(f"It cannot be a label as it is, so correct or reject it. {clipped(fault, 300)}")
        if answers:
            yield el("h3", "The variants disagree")
            yield (el("div", chip(names), el("code.value", clipped(reply, 400))) for names, reply in answers)

    def _label(self, *ids: str) -> None:
        suite, accepted = self.state.suite, {name: self._queue[name].sample.accepted() for name in ids}
        self.state.change(suite.with_samples(accepted.get(each.id, each) for each in suite.samples))

    def _accept(self, sample_id: str) -> None:
        self._label(sample_id)
        self.say(f"Accepted {self._quoted(sample_id)}.")
        self.aim(_QUEUE)

    def _accept_all(self, _which: int) -> None:
        self._label(*(ready := self._ready()))
        self.say(f"Accepted {len(ready):,} proposals unread. Any mistake in them is now a label.", "info")

    def _reject(self, sample_id: str) -> None:
        suite = self.state.suite
        samples = (each.rejected() if each.id == sample_id else each for each in suite.samples)
        self.state.change(suite.with_samples(samples))
        self.say(f"Rejected {self._quoted(sample_id)}. It is left out of runs.", "info")
        self.aim(_QUEUE)

    def _see_later(self, sample_id: str) -> None:
        self._put_off[sample_id] = max(self._put_off.values(), default=0) + 1
        self.aim(_QUEUE)

    def _correct(self, sample_id: str) -> None:
        sample = self._queue[sample_id].sample
        self._form.begin(sample, f"{sample.source}, corrected" if sample.source else labels.TYPED)

    def _quoted(self, sample_id: str) -> str:
        return f"“{clipped(' '.join(self._queue[sample_id].sample.last_words.split()) or sample_id, 50)}”"
