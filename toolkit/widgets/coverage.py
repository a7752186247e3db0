"""What the labels exercise, and what they leave untested."""

from collections.abc import Callable
from statistics import mean
from typing import Any

from toolkit.schema.tool import Parameter
from toolkit.suite.answer_key import unexpected_choices
from toolkit.suite.cells import as_typed
from toolkit.widgets import labels
from toolkit.widgets.markup import Pager, button, chip, el, hint, table
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped

PROSE_WORDS = 5  # the mean length from which no two writers would agree on a value


class CoveragePage(Page):
    def __init__(self, state: State, on_draft: Callable[[str], None]) -> None:
        super().__init__(state)
        self._on_draft, self._pager = on_draft, Pager(10)
        self._expected = Remembered(lambda suite: suite.with_samples(labels.in_sight(suite)).coverage())

    def draw(self) -> Any:
        expected = self._expected(self.state.suite)
        leaves = [leaf for tool in self.state.suite.tools for leaf in tool.root.leaves]
        shown, pager = self._pager.part(sorted(leaves, key=lambda leaf: len(expected[leaf.path])))
        rows = (self._row(leaf, expected[leaf.path]) for leaf in shown)
        yield hint("What the labels exercise, the least first. Prose can be scored only on being given.")
        yield table(["Parameter", "Values", "Allowed, but never expected", "Scoring", ""], rows, "coverage"), pager

    def _row(self, leaf: Parameter, values: list[Any]) -> Any:
        unexpected = unexpected_choices(leaf, values)
        has_gap = bool(unexpected) or not values
        return (
            el("code", leaf.path),
            f"{len(values):,}" if values else chip("none", "bad"),
            clipped(", ".join(map(as_typed, unexpected)), 120),
            el("div.actions", self._scoring(leaf, values)),
            has_gap and button("Draft some", self._on_draft, leaf.path, look="quiet", title="Have a model write them"),
        )

    def _scoring(self, leaf: Parameter, values: list[Any]) -> Any:
        if leaf.path in self.state.suite.presence_only:
            yield chip("only on being given", "info")
            yield button("Score the value", self._score, leaf.path, True, look="quiet")
            return
        lengths = [len(value.split()) for value in values if isinstance(value, str)]
        is_prose = leaf.is_free_text and lengths and mean(lengths) >= PROSE_WORDS
        yield chip("looks like prose", "warn") if is_prose else el("span", "by value")
        yield leaf.is_free_text and button("Score only presence", self._score, leaf.path, False, look="quiet")

    def _score(self, path: str, by_value: bool) -> None:
        suite = self.state.suite
        paths = suite.presence_only - {path} if by_value else suite.presence_only | {path}
        self.state.change(suite.with_settings(presence_only=sorted(paths) or None))
