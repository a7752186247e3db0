"""The tools and parameters to choose from. Only the selected tool is unfolded."""

from collections.abc import Mapping

from toolkit.schema.tool import Parameter
from toolkit.schema.variant import SYSTEM
from toolkit.widgets.markup import Html, Text, act, attribute, el, hint
from toolkit.widgets.state import State

MOST_ROWS = 300

_SEARCH = attribute("words", "Find", Text("Find a tool or parameter", live=True), look="unlabelled")


class Tree:
    def __init__(self, state: State, *, has_system: bool = False) -> None:
        self._state, self._has_system, self.words = state, has_system, ""

    @property
    def path(self) -> str:
        """That of the current row."""
        return SYSTEM if self._has_system and self._state.path == SYSTEM else self._state.selected[1].path

    def html(self, marks: Mapping[str, Html]) -> Html:
        """`marks` go beside their paths."""
        opened, current, words = self._state.selected[0], self.path, self.words.strip().casefold()
        found: list[Parameter] = []
        for tool in self._state.suite.tools:
            unfolded = tool.paths.values() if words or tool is opened else [tool.root]
            found += [parameter for parameter in unfolded if words in parameter.path.casefold()]
        rows = [self._node(each, current, marks.get(each.path)) for each in found[:MOST_ROWS]]
        if self._has_system and words in SYSTEM:
            rows.insert(0, self._row(SYSTEM, current, [el("span.name", SYSTEM), marks.get(SYSTEM)], "prompt"))
        more = len(found) > MOST_ROWS and hint(f"{len(found) - MOST_ROWS:,} more. Search to find them.")
        tree = el("div.tree", rows or hint("Nothing has that name."), more, data_shows="[aria-current]")
        return el("div.stack.tight.page", _SEARCH.html(self), tree)  # a page, so that Enter presses nothing beside it

    def _node(self, parameter: Parameter, current: str, mark: Html | None) -> Html:
        is_found = self.words.strip()
        name = el("span.name", parameter.path if is_found else parameter.name)
        if not parameter.keys:
            return self._row(parameter.path, current, [name, mark], "tool")
        star = parameter.required and el("span.required", "*", title="Required")
        kind = f"{parameter.item.type}[]" if parameter.item else parameter.type
        return self._row(parameter.path, current, [name, star, mark], kind, 0 if is_found else len(parameter.keys))

    def _row(self, path: str, current: str, label: object, kind: str, depth: int = 0) -> Html:
        return el(
            "button.node.tool" if kind in ("tool", "prompt") else "button.node",
            label,
            el("span.type", kind),
            do=act(self._state.select, path),
            style=f"--depth: {depth}",
            title=path,
            aria_current=path == current,
        )
