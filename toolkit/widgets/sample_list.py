"""The samples, to search, edit, leave out and delete."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from toolkit.messages import is_system, transcript
from toolkit.suite import Sample
from toolkit.suite.cells import as_typed
from toolkit.widgets import labels
from toolkit.widgets.errands import PerSample
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.markup import Choice, Html, Pager, Text, attribute, button, chip, el, empty, hint, row, table
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, counted

PAGE_SIZE = 10
FAULTY = "Faulty labels"
FILTERS: dict[str, Callable[[Sample], object]] = {
    "All": lambda sample: True,
    "Labelled": lambda sample: not sample.is_draft,
    "Drafts": lambda sample: sample.is_draft,
    FAULTY: lambda sample: True,  # finding these is slow, so it is done apart
    "Left out of runs": lambda sample: sample.skip,
}
_SEARCH = [
    attribute("words", "Search", Text("Words, a tag, a tool or a value", live=True), look="widest"),
    attribute("kind", "Show", Choice(list(FILTERS))),
]


class SampleList(Page):
    words, kind = "", "All"

    def __init__(self, state: State, on_draft: Callable[[str], None]) -> None:
        super().__init__(state)
        self._on_draft, self._form, self._pager = on_draft, LabelForm(self, self._saved), Pager(PAGE_SIZE)
        self._texts = PerSample(self, _searched)
        self._faults = Remembered(lambda key: PerSample(self, partial(labels.fault_of, key)))
        self._edited = self._marked = ""  # ids

    def draw(self) -> Any:
        if self._form.is_open:
            return self._form.html()
        suite = self.state.suite
        held = bool(suite.held_out) and hint(f"{counted(len(suite.held_out), 'held-out sample')} not shown.")
        return row(self, _SEARCH, button("+ Sample", self._edit, "")), self._listing(), held

    def reveal(self, sample_id: str) -> None:
        """Turn to a new sample, whatever was being searched for."""
        self.words, self.kind = "", "All"
        self._turn_to(sample_id)

    def _turn_to(self, sample_id: str) -> None:
        ids, self._marked = [sample.id for sample in self._found() or ()], sample_id
        if sample_id in ids:
            self._pager.page, self._pager.about = ids.index(sample_id) // PAGE_SIZE, (self.words, self.kind)
            self.aim(".wb-marked")

    def _found(self) -> list[Sample] | None:
        """None while it is being worked out."""
        suite, words = self.state.suite, self.words.strip().casefold()
        found = list(filter(FILTERS[self.kind], labels.in_sight(suite)))
        if words:
            if (texts := self._texts.of(found)) is None:
                return None
            found = [sample for sample, text in zip(found, texts, strict=True) if words in text]
        if self.kind != FAULTY:
            return found
        faults = self._faults(suite.answer_key).of(found)
        return None if faults is None else list(compress(found, faults))

    def _listing(self) -> Any:
        if not self.state.suite.samples:
            advice = "Upload a spreadsheet or a log, add a sample by hand, or start from a model's drafts."
            return empty("No samples yet", advice, button("Have a model draft some", self._on_draft, ""))
        if (found := self._found()) is None:
            return empty("Looking…", f"There are {len(self.state.suite.samples):,} samples to go through.")
        if not found:
            return empty("No sample matches", "Loosen the search.")
        shown, pager = self._pager.part(found, about=(self.words, self.kind))
        return table(["Conversation", "Expected", "Tags", ""], map(self._row, shown), "samples"), pager

    def _row(self, sample: Sample) -> Any:
        fault = labels.fault_of(self.state.suite.answer_key, sample)
        name, is_in = sample.id, not sample.skip
        buttons = [
            button("Edit", self._edit, name, look="quiet.marked" if name == self._marked else "quiet"),
            button("Leave out" if is_in else "Put back", self._leave_out, name, is_in, look="quiet", title="Of runs"),
            button("Delete", self._delete, name, look="quiet"),
        ]
        return (
            last_words(sample),
            [label(sample), fault and el("div.finding.bad", fault)],
            [
                map(chip, sample.tags),
                sample.is_model_written and chip("model-written", "info"),
                not is_in and chip(clipped(sample.skip, 60) if isinstance(sample.skip, str) else "left out", "warn"),
            ],
            el("div.actions", buttons),
        )

    def _edit(self, sample_id: str) -> None:
        sample = next((each for each in self.state.suite.samples if each.id == sample_id), Sample())
        self._edited = sample_id
        self._form.begin(sample, labels.TYPED)

    def _saved(self, sample_id: str) -> None:
        if sample_id == self._edited:  # the search stays, so that faulty labels can be mended one after another
            self._turn_to(sample_id)
        else:
            self.reveal(sample_id)

    def _leave_out(self, sample_id: str, skip: bool) -> None:
        suite = self.state.suite
        samples = (replace(each, skip=skip) if each.id == sample_id else each for each in suite.samples)
        self.state.change(suite.with_samples(samples))
        self.say("The sample is left out of runs." if skip else "The sample is back in runs.")

    def _delete(self, sample_id: str) -> None:
        suite = self.state.suite
        self.state.change(suite.with_samples(each for each in suite.samples if each.id != sample_id))


def last_words(sample: Sample) -> Html:
    said = clipped(sample.last_words or as_typed(sample.vars), 200)
    earlier = len(sample.messages) > 1 and chip(counted(len(sample.messages), "message"))
    return el("div", said, " ", earlier, title=f"{sample.id} {sample.source}")


def label(sample: Sample) -> Any:
    """A sample's label, or what a draft proposes."""
    calls = sample.proposed if sample.is_draft else sample.expect
    yield sample.is_draft and (chip("draft", "warn"), " ")
    if sample.ask or calls == ():
        yield chip(f"ask for {', '.join(sample.ask)}" if sample.ask else "no call")
    for tool, arguments in calls or ():
        values = (el("span", el("i", name), " ", clipped(as_typed(value), 60)) for name, value in arguments.items())
        yield el("div.label", el("b", tool), values)


def _searched(sample: Sample) -> str:
    """All but the system prompt, which most samples share."""
    said = transcript([each for each in sample.messages if not is_system(each)])
    calls = [*(sample.expect or ()), *(sample.proposed or ())]
    about = [*sample.vars.values(), *sample.ask, *sample.tags, sample.source, sample.note]
    return " ".join(map(str, [sample.id, sample.last_words, said, *calls, *about])).casefold()
