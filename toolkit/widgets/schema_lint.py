"""The findings on every tool, and the part of the Schema tab that lists them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from toolkit.files import Json
from toolkit.schema.lint import TARGETS, Finding, by_severity, fixes, lint_tool, lookalikes
from toolkit.schema.tool import Tool
from toolkit.widgets.errands import Errand
from toolkit.widgets.markup import Choice, Html, Pager, Tabs, act, attribute, button, el, empty, hint
from toolkit.widgets.page import Page
from toolkit.widgets.state import State
from toolkit.words import counted

TONES = {"error": "bad", "warning": "warn", "info": "info"}
MOST_IN_A_CLICK = 5  # tools to lint; more are left to a worker

TARGET = attribute("target", "Check the schema for", Choice({"": "any provider"} | {name: name for name in TARGETS}))


class LintPage(Page):
    target = ""

    def __init__(self, state: State, tabs: Tabs) -> None:
        super().__init__(state)
        self._tabs, self._pager = tabs, Pager(8)
        self._known: dict[tuple[int, str], tuple[Tool, list[Finding]]] = {}  # holding a tool keeps its id its own
        self.findings: list[Finding] = []  # the gravest first
        self._many = Errand(self, _linted, self._take_many)

    @property
    def is_behind(self) -> bool:
        return self._many.is_awaited

    def catch_up(self) -> None:
        """Lint the tools that have changed. The selected one never waits."""
        tools, target = () if self.state.is_blank else self.state.suite.tools, self.target
        self._known = {key: self._known[key] for tool in tools if (key := (id(tool), target)) in self._known}
        new = [tool for tool in tools if (id(tool), target) not in self._known]
        if len(new) > MOST_IN_A_CLICK:
            self._many.of(new, target)
            selected = self.state.selected[0]
            new = [tool for tool in new if tool is selected]
        self._known |= _linted(new, target)
        own = (each for tool in tools for each in self._known.get((id(tool), target), (tool, []))[1])
        self.findings = by_severity([*own, *_lookalikes(tuple((tool.name, tool.description) for tool in tools))])

    def _take_many(self) -> None:
        if self._many.result:  # a failure stays, so that it is not tried again at each drawing
            self._known |= self._many.result
            self._many.drop()

    def marks(self) -> dict[str, Html]:
        """A dot for the gravest finding at each path. A tool has that of its parameters too, as it may be folded."""
        gravest: dict[str, Finding] = {}
        for each in self.findings:
            gravest.setdefault(each.path, each)
        for tool, findings in self._known.values():
            if found := by_severity(filter(None, [gravest.get(tool.name), *findings])):
                gravest[tool.name] = found[0]
        opened, tools = self.state.selected[0].paths, self.state.suite.tools_by_name
        shown = ((path, each) for path, each in gravest.items() if path in tools or path in opened)
        return {path: el(f"span.dot.{TONES[each.severity]}", title=each.message) for path, each in shown}

    def draw(self) -> Any:
        if not self.findings and not self.is_behind:
            yield empty("No findings", "Lint is only advice. A run shows how the model reads these tools.")
            return
        counts = Counter[str](each.severity for each in self.findings)
        total = ", ".join(counted(counts[severity], severity) for severity in TONES)
        can_fix = not self.is_behind and any(each.fix for each in self.findings)
        fix_all = can_fix and button("Try the fixes as a variant", self._try_fixes, look="last")
        yield el("div.actions", el("h3", total), self.is_behind and hint("so far…"), fix_all)
        shown, pager = self._pager.part(self.findings)
        paths = (button(each.path, self._go, each.path, look="quiet.place") for each in shown)
        yield el("div.stack.tight", map(self.finding, shown, paths)), pager

    def finding(self, finding: Finding, place: Html | None = None) -> Html:
        # Another parameter may be selected by the time that the click arrives.
        fixing = replace(act(self._fix, finding.path, finding.fix), lasts=True)
        fix = bool(finding.fix) and el("button.button", "Fix", do=fixing)
        return el(f"div.finding.{TONES[finding.severity]}", el("span", place, finding.message, title=finding.rule), fix)

    def _fix(self, path: str, edit: Json) -> None:
        self.state.change(self.state.suite.edit({path: edit}))
        self.say(f"Mended {path}.")

    def _go(self, path: str) -> None:
        self.state.select(path)
        self._tabs.open("Form")
        self.aim('[name="Description"]')

    def _try_fixes(self) -> None:
        suite, edits = self.state.suite, fixes(self.findings)
        name = suite.free_name("linted", edits)
        if name not in suite.variants:
            self.state.change(suite.with_variant(name, edits))
        self.say(f"The variant {name} has the fixes. Run it to measure them.")


def _linted(tools: Sequence[Tool], target: str) -> dict[tuple[int, str], tuple[Tool, list[Finding]]]:
    return {(id(tool), target): (tool, lint_tool(tool, target or None)) for tool in tools}


@lru_cache(maxsize=1)
def _lookalikes(descriptions: tuple[tuple[str, str], ...]) -> list[Finding]:
    """The one rule that needs every tool, though not their parameters."""
    return list(lookalikes([Tool(name, description) for name, description in descriptions]))
