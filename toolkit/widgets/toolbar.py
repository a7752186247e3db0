"""What every panel has: the toolbar above its page, and the notices below."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.suite import Suite
from toolkit.widgets.diffs import file_changes
from toolkit.widgets.markup import Html, Text, Tick, attribute, button, el, findings, hint, row
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered
from toolkit.words import clipped, counted

MOST_PROBLEMS = 20
MOST_NEARBY = 8

_NEW_FOLDER = attribute("new_folder", "New folder", Text("my-suite"))
_WITH_FAULTS = attribute("with_faults", "Save with the faults", Tick(), applies=lambda bar: bar.state.keeper.problems)


class Toolbar(Page):
    """A click on the status opens a drawer, with what a save would change and the other ways to save."""

    new_folder, with_faults, _shows_problems = "", False, False
    _drawer: Remembered[Html] | None = None  # made anew on each opening, since the files may have changed

    def draw(self) -> Any:
        state, suite = self.state, self.state.suite
        sizes = [counted(len(suite.tools), "tool"), counted(len(suite.samples), "sample")]
        if suite.variants:
            sizes.append(counted(len(suite.variants), "variant"))
        unsaved = suite.unsaved
        status, tone = ("Unsaved edits", "warn") if unsaved else ("Saved", "good")
        toggle = button(status if suite.folder else "Not saved yet", self._toggle, look=f"status.{tone}")
        problems = state.keeper.problems
        alarm = bool(problems) and button(counted(len(problems), "problem"), self._toggle_problems, look="status.bad")
        yield el(
            "div.row.toolbar",
            el("div.title", el("strong", suite.name), hint(" · ".join(sizes)), toggle, alarm),
            button("Undo", state.undo, key="mod+z", disabled=not state.past, data_repeats=True),
            button("Redo", state.redo, key="mod+shift+z", disabled=not state.future, data_repeats=True),
            # Never disabled, since what is being typed may not have counted yet.
            button("Save", self._save, None, look="primary" if unsaved else "", key="mod+s"),
        )
        yield self._recovery(), self._saved_nearby()
        if problems and self._shows_problems:
            yield self._problems(problems)
        if self._drawer:
            ways = [button("Save there", self._save_elsewhere, key="enter")]
            if suite.folder:
                ways.append(button("Save as plain JSON", self._save, "plain", title="The old file is kept as .bak"))
                ways.append(button("Discard edits and reload", self._reload))
            yield el("div.stack.card", self._drawer(suite), row(self, [_NEW_FOLDER], ways), row(self, [_WITH_FAULTS]))

    def _problems(self, problems: list[str]) -> Html:
        listed = (clipped(each, 400) for each in problems[:MOST_PROBLEMS])
        advice = "No run can start until these are mended. In Samples, show the faulty labels to edit them."
        return el("div.stack.tight", hint(advice), findings(listed, "bad"))

    def _toggle_problems(self) -> None:
        self._shows_problems = not self._shows_problems

    def _recovery(self) -> Any:
        copies = self.state.keeper.copies
        yield bool(copies.failure) and el("div.finding.warn", copies.failure)
        if copies.left:
            latest = copies.left[-1].name
            ways = button("Restore them", self._restore, latest), button("Discard them", self._forget, latest)
            yield el("div.finding.info", f"Edits from {copies.left_at} were never saved.", el("div.actions", ways))

    def _saved_nearby(self) -> Any:
        """A cell of `Workbench()` that is run again is blank, which would look as if the saved work were lost."""
        suite = self.state.suite
        if self.state.is_blank and not (suite.folder or suite.samples or self.state.edits):
            ways = [button(f"Open {name}", self._open, name, look="quiet") for name in self._nearby]
            yield bool(ways) and el("div.actions", hint("Saved beside this notebook:"), ways)

    @cached_property
    def _nearby(self) -> list[str]:
        with suppress(OSError):
            return sorted({file.parent.name for file in Path().glob("[!.]*/samples.*")})[:MOST_NEARBY]
        return []

    def _open(self, name: str) -> None:
        self.state.open(Suite.load(name, check=False))
        self.say(f"To open it at once next time, write Workbench({name!r}).", "info")

    def _restore(self, _file: str) -> None:
        state, keeper = self.state, self.state.keeper
        suite, is_current = keeper.copies.restored(state.suite)
        state.change(suite)
        keeper.copies.keep(suite)  # before the old copy goes
        keeper.copies.forget()
        if is_current:
            self.say("The edits are back, and still unsaved.")
        else:
            self._drawer = Remembered(_changes)
            self.say("The edits are back. The suite has changed since, and saving would undo those changes.", "warn")

    def _forget(self, _file: str) -> None:
        with suppress(ParamlabError, LookupError, TypeError):  # a damaged copy can be discarded too
            self.state.future = [self.state.keeper.copies.restored(self.state.suite)[0]]
            self.say("Discarded the unsaved edits. Redo brings them back.", "info")
        self.state.keeper.copies.forget()

    def _toggle(self) -> None:
        self._drawer = None if self._drawer else Remembered(_changes)

    def _save(self, dialect: str | None) -> None:
        if not self.state.suite.unsaved and not dialect:
            self.say("Everything is saved already.", "info")
            return
        self._drawer = Remembered(_changes)  # it stays open if the save is refused, since it holds the ways out
        if self.state.suite.folder:
            self.state.suite.save(dialect=dialect, check=not self.with_faults)
            self._drawer, self.with_faults = None, False
        else:
            self.aim('[name="New folder"]')

    def _save_elsewhere(self) -> None:
        if not (name := self.new_folder.strip()):
            raise ParamlabError("Name the folder to save to.")
        self.state.restart(self.state.suite.save(name, check=not self.with_faults))
        self._drawer, self.with_faults, self.new_folder = None, False, ""
        self.say(f"Saved. Open it again with Workbench({name!r}).")

    def _reload(self) -> None:
        if folder := self.state.suite.folder:
            self.state.change(Suite.load(folder.path, check=False))
            self.say("Loaded the files again, and discarded the edits.", "info")
        self._drawer = None


def _changes(suite: Suite) -> Html:
    """What a save would write, or why it would be refused."""
    if not suite.folder:
        return hint("A suite is a folder of plain files. Name one, and it is made beside this notebook.")
    try:
        diff = suite.diff()
    except (ParamlabError, OSError) as error:
        return el("div.finding.bad", str(error))
    return file_changes(diff)


class Notices(Page):
    """They stay at the foot of the window, however far the page is scrolled."""

    def draw(self) -> Any:
        for page, (text, tone, _, undoes) in self.state.notices.items():
            undo = undoes is self.state.suite and button("Undo", self._undo, self.state.edits)
            close = button("✕", self._close, id(page), look="quiet", aria_label="Dismiss")
            role = "alert" if tone == "bad" else "status"
            yield el(f"div.notice.{tone}", el("span", text), el("div.actions", undo, close), role=role)

    def _undo(self, _edit: int) -> None:
        """Unlike the toolbar's, it names its edit, so that a late click does not undo a worker's."""
        self.state.undo()

    def _close(self, page_id: int) -> None:
        self.state.notices = {page: each for page, each in self.state.notices.items() if id(page) != page_id}
