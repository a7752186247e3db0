"""The wordings of one tool, one parameter or the system prompt, side by side."""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.report import html
from toolkit.schema.tool import find
from toolkit.schema.variant import BASELINE, SYSTEM, Variant, in_every_tool, matches
from toolkit.scoring.statistics import RIGHT_TOOL, SUMMARY_ROWS
from toolkit.suite import Suite
from toolkit.widgets.adopt_form import AdoptPage
from toolkit.widgets.markup import Html, Text, Tick, act, attribute, button, chip, el, hint, joined, row
from toolkit.widgets.page import Page
from toolkit.widgets.results import verdict
from toolkit.widgets.schema_tree import Tree
from toolkit.widgets.state import State


@dataclass
class Typing:
    """A wording that is being typed. It stays with its path when another is selected."""

    text: str = ""
    variant: str = ""
    is_shared: bool = False  # it is for every tool that has the parameter
    replaces: str = ""  # in an edit, the key of the variant's wording that it began as


class Adopted(NamedTuple):
    name: str
    before: Suite  # where the variant of that name has just what was adopted
    after: Suite


class WordingsPage(Page):
    _adopted: Adopted | None = None  # the latest, which the user's source may still lack

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tree, self._adopting = Tree(state, has_system=True), AdoptPage(state)
        self._new: dict[str, Typing] = {}  # by path
        self._edits: dict[str, Typing] = {}

    def draw(self) -> Any:
        if self.state.adopting:
            return self._adopting.html()
        suite, path = self.state.suite, self._tree.path
        counts = Counter(each for variant in suite.variants.values() for each in variant.changes)
        marks = {each: el("span.badge", f"+{number}", title="Other wordings") for each, number in counts.items()}
        names = [name for name, variant in suite.variants.items() if path in variant.changes]
        if path in self._edits and self._edits[path].variant not in names:
            del self._edits[path]
        cards = el(f"div.cards.{'roomy' if path == SYSTEM else ''}", (self._card(n, path) for n in [BASELINE, *names]))
        main = el("div.stack", el("h3.path", path), self._way_into_source(), cards, self._form(path))
        return el("div.split", el("div.stack.side", self._tree.html(marks)), main)

    def _way_into_source(self) -> Any:
        suite, adopted = self.state.suite, self._adopted
        if adopted and (suite.tools, suite.settings) == (adopted.after.tools, adopted.after.settings):
            way = button("Into source…", self._into_source, adopted.name)
            yield el("div.finding.good", el("span", f"Adopted from {adopted.name}. Your code may lack it."), way)

    def _form(self, path: str) -> Html:
        suite, edit = self.state.suite, self._edits.get(path)
        typing = edit or self._new.setdefault(path, Typing())
        label = f"The wording in {edit.variant}" if edit else "Another wording"
        box = (
            Text("A system prompt to test", 7, live=True)
            if path == SYSTEM
            else Text("A description to test", 3, live=True)
        )
        fields = (
            [] if edit else [attribute("variant", "In the variant", Text(_new_name(suite), 1, list(suite.variants)))]
        )
        if key := _shared_key(suite, path):
            tools = len(matches(suite.tools, key))
            fields.append(attribute("is_shared", f"For all {tools} tools that have it", Tick(), tip=f"Saved as {key}"))
        take = act(self._take, path, id(typing))
        buttons = [
            el("button.button.primary", "Apply" if edit else "Add wording", do=take, data_key="enter"),  # with Ctrl
            edit and button("Cancel", self._cancel, path, key="escape"),
        ]
        return el("div.stack.typing", attribute("text", label, box).html(typing), row(typing, fields, buttons))

    def _card(self, name: str, path: str) -> Html:
        suite, at = self.state.suite, (name, path)
        variant, old = suite.variant(name), _baseline_words(suite, path)
        edit = variant.changes.get(path, {})
        new = edit.get("description", old) or ""
        if name == BASELINE:
            upkeep, adoption = [bool(old) and button("Start from it", self._copy, path, look="quiet.last")], []
        else:
            upkeep = [
                button("Edit", self._edit, *at, look="quiet.last"),
                button("Remove", self._remove, *at, look="quiet"),
            ]
            many = len(variant.changes)
            adoption = [
                button("Adopt", self._adopt, *at, title="Make this wording the baseline's"),
                many > 1 and button(f"Adopt all {many} edits", self._adopt_all, name),
                button("Into source…", self.state.adopt_into_source, name, title="Write it into your code"),
            ]
        words = [
            el("div.words", new) if new else hint("No system prompt" if path == SYSTEM else "No description"),
            (el("code.keyword", f"{key}: {to_json(edit[key])}") for key in edit if key != "description"),
            bool(old and new) and new != old and _changes(old, new),
            _is_shared(suite, variant, path) and self._sharing(name, _shared_key(suite, path)),
        ]
        is_edited = path in self._edits and self._edits[path].variant == name
        return el(
            "div.card.wording",
            el("div.actions", el("strong", name), upkeep),
            el("div.stack.tight", words),
            el("div.foot", self._score(name, path)),
            el("div.actions", adoption),
            aria_current=is_edited,
        )

    def _sharing(self, name: str, key: str) -> Html:
        return el(
            "div.actions", chip(key), button("Remove from every tool", self._remove_shared, name, key, look="quiet")
        )

    def _score(self, name: str, path: str) -> Html:
        run, outdated = self.state.results()
        rows, cells, scores = _rows(self.state.suite, path), run.report.cells if run else [], []
        has_models = len({cell.arm.model for cell in cells}) > 1
        adopted = self.state.standing.adopted
        is_heir = name == BASELINE and any(cell.arm.variant == adopted for cell in cells)
        for cell in cells:
            if cell.arm.variant == (adopted if is_heir else name) and cell.arm.covers(path) and cell.parameter in rows:
                share = el("b", "untested" if cell.accuracy is None else f"{cell.accuracy:.0%}")
                about = [has_models and f"{cell.arm.model}, ", rows != [path] and f"{cell.parameter}, "]
                look, mark = ("stale", chip("outdated", "warn")) if name in outdated else ("", verdict(cell))
                if is_heir:
                    look, mark = "", chip(f"when it was {adopted}")
                scores.append(el(f"div.score.{look}", share, hint(about, f"n = {cell.n:,}"), mark))
        return joined(scores) if scores else hint("Not run yet")

    def _take(self, path: str, _typing: int) -> None:
        suite, typings = self.state.suite, self._edits if path in self._edits else self._new
        if not typings[path].text.strip():
            raise ParamlabError("Type the wording first.")
        name = typings[path].variant.strip() or _new_name(suite)
        self.state.change(suite.with_variant(name, _reworded(suite, name, path, typings[path])))
        self.say(f"{name} has this wording of {path}. Run it to see how it does.")
        del typings[path]

    def _copy(self, path: str) -> None:
        self._cancel(path)
        self._new.setdefault(path, Typing()).text = _baseline_words(self.state.suite, path)
        self.aim(".wb-typing textarea")

    def _edit(self, name: str, path: str) -> None:
        suite = self.state.suite
        text = suite.variants[name].changes[path].get("description", _baseline_words(suite, path)) or ""
        is_shared = _is_shared(suite, suite.variants[name], path)
        self._edits[path] = Typing(text, name, is_shared, _shared_key(suite, path) if is_shared else path)
        self.aim(".wb-typing textarea")

    def _cancel(self, path: str) -> None:
        self._edits.pop(path, None)

    def _remove(self, name: str, path: str) -> None:
        self.state.change(_without(self.state.suite, name, path))

    def _remove_shared(self, name: str, key: str) -> None:
        suite = self.state.suite
        spared = matches(suite.tools, key)  # an empty edit of one of these only kept the `*.name` from it
        stated = suite.variants[name].stated.items()
        rest = {path: edit for path, edit in stated if path != key and (edit or path not in spared)}
        self.state.change(suite.with_variant(name, rest) if rest else suite.without_variant(name))

    def _adopt(self, name: str, path: str) -> None:
        suite = self.state.suite
        edits = {path: suite.variants[name].changes[path]}
        self.state.change(_without(suite, name, path).edit(edits))
        self._adopted = Adopted(name, suite.with_variant(name, edits), self.state.suite)
        self.say(f"The wording from {name} is now the baseline's.")

    def _adopt_all(self, name: str) -> None:
        suite = self.state.suite
        self.state.change(suite.adopt(name))
        self._adopted = Adopted(name, suite, self.state.suite)
        self.say(f"{name} is now the baseline.")

    def _into_source(self, name: str) -> None:
        self.state.adopt_into_source(name, self._adopted and self._adopted.before)


def _new_name(suite: Suite) -> str:
    return next(name for number in count(1) if (name := f"wording {number}") not in suite.variants)


def _baseline_words(suite: Suite, path: str) -> str:
    return suite.settings.get("system", "") if path == SYSTEM else find(suite.tools, path)[0].description_at(path)


def _rows(suite: Suite, path: str) -> list[str]:
    """Those of the heat map that tell how a wording does."""
    if path == SYSTEM:
        return list(SUMMARY_ROWS)
    parameter = find(suite.tools, path)[1]
    return [leaf.path for leaf in parameter.leaves] if parameter.keys else [RIGHT_TOOL]


def _changes(old: str, new: str) -> Html:
    return el("details.aside", el("summary", "What changed"), el("div.words.paramlab", Html(html.word_diff(old, new))))


def _shared_key(suite: Suite, path: str) -> str:
    """The `*.name` for a parameter that several tools have, or else nothing."""
    if path == SYSTEM or path in suite.tools_by_name:
        return ""
    key = in_every_tool(path, find(suite.tools, path)[0].name)
    return key if len(matches(suite.tools, key)) > 1 else ""


def _is_shared(suite: Suite, variant: Variant, path: str) -> bool:
    return path not in variant.stated and _shared_key(suite, path) in variant.stated


def _reworded(suite: Suite, name: str, path: str, typing: Typing) -> dict[str, Json]:
    """What a variant states once it has the typed wording. Only an edit may replace one."""
    variant, wording = suite.variants.get(name, Variant(name)), {"description": typing.text.strip()}
    key, here = (typing.is_shared and _shared_key(suite, path)) or path, variant.changes.get(path, {})
    shared = variant.stated.get(key, {}) if key != path else {}
    if ("description" in here and not typing.replaces) or ("description" in shared and typing.replaces != key):
        taken = key if "description" in shared else path
        raise ParamlabError(f"{name} already has a wording for {taken}. Name another variant, or press its Edit.")
    stated = variant.stated | {path: here | wording}
    if key != path:
        stated[key] = shared | wording
        if stated[path] == stated[key]:  # otherwise its own keywords keep it apart
            del stated[path]
    return stated


def _without(suite: Suite, name: str, path: str) -> Suite:
    variant = suite.variants[name]
    if list(variant.changes) == [path]:
        return suite.without_variant(name)
    rest = {each: edit for each, edit in variant.stated.items() if each != path}
    if path in Variant.spread(name, rest, suite.tools).edits:  # an empty edit keeps a `*.name` away from it
        rest[path] = {}
    return suite.with_variant(name, rest)
