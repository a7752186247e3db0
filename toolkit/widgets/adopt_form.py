"""Writing `state.adopting` into the user's source. It never saves the suite, which may hold other edits."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from toolkit.adopting import Adoption, adoption
from toolkit.errors import ParamlabError
from toolkit.suite import Suite
from toolkit.widgets.diffs import file_changes
from toolkit.widgets.markup import Text, attribute, button, el, hint, row
from toolkit.widgets.page import Page
from toolkit.words import counted, listing

_INTO = attribute(
    "into", "File or folder", Text("server.py, src, tools.json or openapi.yaml", live=True), look="widest"
)


class Asked(NamedTuple):
    suite: Suite
    variant: str
    into: str


class AdoptPage(Page):
    into = ""
    _asked: Asked | None = None
    _change: Adoption | None = None  # None while a worker is on what was asked

    @property
    def _question(self) -> Asked:
        return Asked(self.state.suite, self.state.adopting, self.into.strip())

    def draw(self) -> Any:
        name = self.state.adopting
        yield el(
            "div.actions",
            el("h3", f"Adopt {name} into source"),
            button("Close", self._close, key="escape", look="last"),
        )
        if name not in self.state.suite.variants:
            yield el("div.finding.warn", f"The suite has no variant named {name}.")
            return
        paths = listing(list(self.state.suite.variants[name].stated), 8)
        yield hint(f"It edits {paths or 'nothing'}. Code is parsed and never run. Nothing is written until you agree.")
        is_current = self._asked == self._question
        look = button("Show the changes", self._look, name, key="enter", disabled=is_current and not self._change)
        yield el("div", row(self, [_INTO], look), data_focus="input", data_name="into")
        if is_current:
            yield self._preview(self._change) if self._change else el("div.finding.info", "Looking…", role="status")

    def _preview(self, change: Adoption) -> Any:
        yield file_changes(change.diff)
        if change.unplaced:
            yield el("h3", f"{counted(len(change.unplaced), 'edit')} to make yourself")
            yield el("div.stack.tight.scrolling", (el("div.finding.warn", each) for each in change.unplaced))
        edits_suite = _differ(change.suite, self.state.suite)
        if change.diff or edits_suite:
            label = f"Write {counted(len(change.files), 'file')}" if change.diff else "Update the suite"
            effect = "gets the same wordings, as an unsaved edit" if edits_suite else "stays as it is"
            write = button(label, self._write, id(change), look="primary")
            yield el("div.actions.agreeing", write, hint(f"The suite {effect}. This saves none of your other edits."))

    def _look(self, _variant: str) -> None:
        asked = self._question
        if not asked.into:
            raise ParamlabError("Name the file or folder that defines the tools.")
        if folder := asked.suite.folder:
            own = {(folder.path / name).resolve() for name in folder.files.contents}
            if Path(asked.into).expanduser().resolve() in own:  # the suite could no longer be saved
                raise ParamlabError("That is the suite's own file. Press Adopt on the wording, and then Save.")
        self._asked, self._change = asked, None
        self.in_background(self._work_out, asked)

    def _work_out(self, asked: Asked) -> None:
        change = None
        try:
            change = adoption(*asked, save_suite=False)
        finally:
            with self.state.acting():
                if asked is self._asked:
                    self._asked, self._change = asked if change else None, change
                    self.aim(".wb-agreeing")

    def _write(self, _change: int) -> None:
        state, change = self.state, self._change
        assert change
        self._asked = None  # if a file has changed meanwhile, this diff is no longer true
        suite = change.write()
        said = f"Wrote {listing(list(map(str, change.files)))}. " if change.diff else ""
        if _differ(suite, state.suite):
            state.change(suite)
            self.say(f"{said}The suite has the wordings too: save it to keep them. Undo changes only the suite.")
        else:
            self.say(f"{said}The suite is as it was. Adopt there makes the wordings its baseline too.")
        if change.unplaced:  # they stay in view
            self._asked, self._change = self._question, replace(change, diff="", files={})
        else:
            self._close()

    def _close(self) -> None:
        self.state.adopting, self._asked = "", None


def _differ(one: Suite, other: Suite) -> bool:
    return (one.tools, one.variants, one.settings) != (other.tools, other.variants, other.settings)
