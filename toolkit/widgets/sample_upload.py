"""A file of samples or a log: what it would add, before it adds anything."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.suite import Sample, Suite
from toolkit.suite.importing import Imported, imported
from toolkit.suite.sources import in_log
from toolkit.widgets.errands import Errand
from toolkit.widgets.markup import Pager, button, el, empty, hint, table
from toolkit.widgets.page import Page
from toolkit.widgets.sample_list import label, last_words
from toolkit.widgets.state import BLANK, State
from toolkit.words import clipped, counted, listing

SHOWN = 5  # rows of each table


class File(NamedTuple):
    name: str
    data: bytes


class Preview(NamedTuple):
    before: Suite
    after: Suite
    found: Imported
    new: list[Sample]  # with their ids
    visible: list[Sample]  # those of them that are not held out

    @classmethod
    def of(cls, before: Suite, file: File) -> "Preview":
        suite = _with_logged_tools(before, file) if before.tools == (BLANK,) else before
        found = imported(suite, *file)
        after = suite.add_samples(found.samples)
        new = list(after.samples[len(before.samples) :])
        return cls(before, after, found, new, [sample for sample in new if sample.id not in after.held_out])

    @property
    def brought(self) -> str:
        """What comes with the samples, in a blank suite."""
        if self.after.tools is self.before.tools:
            return ""
        names = list(self.after.tools_by_name)
        prompt = ", and its system prompt" if self.after.settings != self.before.settings else ""
        return f"The log brings {counted(len(names), 'tool')} ({listing(names)}){prompt}."


def _with_logged_tools(blank: Suite, file: File) -> Suite:
    with suppress(ParamlabError):  # the log holds none
        if found := in_log(*file):
            settings = {} if "system" in blank.settings else found.settings
            return blank.with_tools(found.file.tools).with_settings(**settings)
    return blank


class UploadPage(Page):
    """`on_closed` is given the id of the first draft that was added, or else of the first sample, if any."""

    def __init__(self, state: State, on_closed: Callable[[str | None], None]) -> None:
        super().__init__(state)
        self._on_closed, self._new_pager, self._unread_pager = on_closed, Pager(SHOWN), Pager(SHOWN)
        self._file: File | None = None
        self._reading = Errand(self, Preview.of, self._close_if_unread)

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def begin(self, name: str, data: bytes) -> None:
        self._file = File(name, data)
        self._reading.drop()

    def draw(self) -> Any:
        if not (file := self._file):
            return None
        if preview := self._reading.of(self.state.suite, file):  # an edit may change what the file would add
            return el("div.card.stack", self._shown(file, preview), data_focus="", data_name="preview", tabindex=-1)
        cancel = button("Cancel", self._close, key="escape")
        return empty(f"Reading {file.name}…", "Nothing is added until you have seen what it holds.", cancel)

    def _close_if_unread(self) -> None:
        if not self._reading.result:
            self._close()

    def _shown(self, file: File, preview: Preview) -> Any:
        new, known, unread = preview.new, preview.found.known, preview.found.unread
        unit = "line" if preview.found.is_log else "row"
        drafts = sum(sample.is_draft for sample in new)
        facts = [
            f"It would add {counted(len(new), 'sample')}." if new else "It has nothing to add.",
            drafts and f"{counted(drafts, 'is a draft', 'are drafts')}, scored only once you accept a label.",
            known and f"{counted(known, 'is', 'are')} in the suite already.",
            unread and f"{counted(len(unread), unit)} cannot be taken.",
            preview.brought,
        ]
        words = f"Add {counted(len(new), 'sample')}{', without the rest' if unread else ''}"
        add = bool(new) and button(words, self._add, self._reading.serial, look="primary", key="enter")
        yield el("h3.path", file.name), el("p", " ".join(map(str, filter(None, facts))))
        yield el("div.actions", add, button("Cancel" if new else "Close", self._close, key="escape"))
        if preview.after.tools == (BLANK,):
            yield el("div.finding.warn", "There are no tools yet, and the file holds none. Add them first, in Schema.")
        if unread:
            shown, pager = self._unread_pager.part(unread, about=id(file))
            rows = ((each.place, clipped(each.cause, 400)) for each in shown)
            yield el("h3", "Cannot be taken"), table([], rows, "unread"), pager
            yield hint("Mend these and upload the file again. What the suite has by then is not added twice.")
        if preview.visible:
            samples, pager = self._new_pager.part(preview.visible, about=id(file))
            yield el("h3", "New"), table([], ((last_words(each), label(each)) for each in samples), "new"), pager

    def _add(self, _serial: int) -> None:
        if self._file and (preview := self._reading.result):
            self.state.change(preview.after)
            left = len(preview.found.unread)
            rest = f"{counted(left, 'line' if preview.found.is_log else 'row')} could not be taken." if left else ""
            said = [f"Added {counted(len(preview.new), 'sample')} from {self._file.name}.", preview.brought, rest]
            self.say(" ".join(filter(None, said)), "warn" if left else "good")
            first = min(preview.visible, key=lambda each: not each.is_draft or bool(each.skip), default=None)
            self._close(first.id if first else None)

    def _close(self, first_new: str | None = None) -> None:
        self._file = None
        self._reading.drop()
        self._on_closed(first_new)
