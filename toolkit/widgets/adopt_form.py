"""Writing `state.adopting` into the user's source. It never saves the suite, which may hold other edits."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from toolkit.adopting import Adoption, adoption
from toolkit.errors import ParamlabError
from toolkit.suite import Suite
from toolkit.widgets.diffs import file_changes
from toolkit.widgets.errands import Errand
from toolkit.widgets.markup import Text, attribute, button, el, findings, hint, row
from toolkit.widgets.page import Page
from toolkit.widgets.state import State
from toolkit.words import counted, listing

_INTO = attribute(
    "into", "File or folder", Text("server.py, src, tools.json or openapi.yaml", live=True), look="widest"
)


class AdoptPage(Page):
    into = ""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._change = Errand(self, partial(adoption, save_suite=False), partial(self.aim, ".wb-agreeing"))

    @property
    def _question(self) -> tuple[Suite, str, str]:
        return self.state.adopted_from or self.state.suite, self.state.adopting, self.into.strip()

    def draw(self) -> Any:
        suite, name, _ = self._question
        yield el(
            "div.actions",
            el("h3", f"Adopt {name} into source"),
            button("Close", self._close, key="escape", look="last"),
        )
        if name not in suite.variants:
            yield el("div.finding.warn", f"The suite has no variant named {name}.")
            return
        paths = listing(list(suite.variants[name].stated), 8)
        yield hint(f"It edits {paths or 'nothing'}. Code is parsed and never run. Nothing is written until you agree.")
        is_current = self._change.arguments == self._question
        is_looking = is_current and self._change.is_awaited
        look = button("Show the changes", self._look, name, key="enter", disabled=is_looking)
        yield el("div", row(self, [_INTO], look), data_focus="input", data_name="into")
        if is_looking:
            yield el("div.finding.info", "Looking…", role="status")
        elif is_current and self._change.result:
            yield self._preview(self._change.result)

    def _preview(self, change: Adoption) -> Any:
        yield file_changes(change.diff)
        if change.unplaced:
            yield el("h3", f"{counted(len(change.unplaced), 'edit')} to make yourself")
            yield findings(change.unplaced)
        edits_suite = self._edits_suite(change)
        if change.diff or edits_suite:
            label = f"Write {counted(len(change.files), 'file')}" if change.diff else "Update the suite"
            effect = "gets the same wordings, as an unsaved edit" if edits_suite else "stays as it is"
            write = button(label, self._write, self._change.serial, look="primary")
            yield el("div.actions.agreeing", write, hint(f"The suite {effect}. This saves none of your other edits."))

    def _edits_suite(self, change: Adoption) -> bool:
        old, new = self.state.suite, change.suite
        differs = (old.tools, old.variants, old.settings) != (new.tools, new.variants, new.settings)
        return differs and not self.state.adopted_from

    def _look(self, _variant: str) -> None:
        if not (into := self.into.strip()):
            raise ParamlabError("Name the file or folder that defines the tools.")
        if folder := self.state.suite.folder:
            own = {(folder.path / name).resolve() for name in folder.files.contents}
            if Path(into).expanduser().resolve() in own:  # the suite could no longer be saved
                raise ParamlabError("That is the suite's own file. Adopt the wording in the suite, and then Save.")
        self._change.start(*self._question)

    def _write(self, _serial: int) -> None:
        state, change = self.state, self._change.result
        assert change
        self._change.drop()  # if a file has changed meanwhile, this diff is no longer true
        suite = change.write()
        said = f"Wrote {listing(list(map(str, change.files)))}. " if change.diff else ""
        if self._edits_suite(change):
            state.change(suite)
            self.say(f"{said}The suite has the wordings too: save it to keep them. Undo changes only the suite.")
        elif state.adopted_from:
            self.say(f"{said}The suite has these wordings already.")
        else:
            self.say(f"{said}The suite is as it was. Adopt there makes the wordings its baseline too.")
        if change.unplaced:  # they stay in view
            self._change.arguments, self._change.result = self._question, replace(change, diff="", files={})
        else:
            self._close()

    def _close(self) -> None:
        self.state.adopting = ""
        self._change.drop()
