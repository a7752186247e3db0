"""The Schema tab: a tree of the tools, beside the parts that edit, import and export them."""

from collections.abc import Container, Mapping
from functools import lru_cache
from itertools import count
from pathlib import PurePath
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import decode
from toolkit.schema.dialects import DIALECTS, convert, file_name, parse_tools
from toolkit.schema.lint import TARGETS, Finding, by_severity, lint_tool, lint_tools
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite import Suite
from toolkit.widgets.markup import Choice, Field, Html, Tabs, Text, act, attribute, button, el, hint, row, upload
from toolkit.widgets.page import Download, Page
from toolkit.widgets.schema_form import TONES, Selection, schema_form
from toolkit.widgets.schema_json import SchemaJson
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, counted

MOST_ROWS = 300

_SEARCH = attribute("words", "Find", Text("Find a tool or parameter", live=True), look="unlabelled")
_TARGET = attribute("target", "Check the schema for", Choice({"": "any provider"} | {name: name for name in TARGETS}))
_DIALECT = attribute("dialect", "Format", Choice(list(DIALECTS)))
_PASTED = attribute("pasted", "Paste your tools", Text('[{"name": "search", "parameters": {...}}]', 12), look="code")
_SYSTEM_PROMPT: Field[State] = Field(
    "For every sample that has no system prompt of its own",
    Text("You are a travel assistant. Today is 1 March 2027.", rows=12, live=True),
    read=lambda state: state.suite.settings.get("system", ""),
    edit=lambda state, text: state.change(state.suite.with_settings(system=text or None), gesture="system"),
)


class SchemaPage(Page):
    target, pasted, dialect = "", "", "openai"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tabs = Tabs("Import" if state.is_blank else "Form")
        self._tree, self._json = Tree(state), SchemaJson(state)
        self._at = Selection(state, state.selected[1].path)
        self._lint, self._converted = Remembered(lint_tool), Remembered(convert)

    def draw(self) -> Any:
        tool, parameter = self.state.selected
        if self._at.path != parameter.path:
            self._at = Selection(self.state, parameter.path)
            self._tabs.open("JSON" if self._tabs.current == "JSON" else "Form")
        findings = [] if self.state.is_blank else self._findings(tool)
        worst_last = reversed(by_severity(findings))
        marks = {each.path: el(f"span.dot.{TONES[each.severity]}", title=each.message) for each in worst_last}
        parts = {
            "Form": lambda: (el("h3.path", parameter.path), schema_form(self._at, findings)),
            "JSON": self._json.html,
            "System prompt": lambda: _SYSTEM_PROMPT.html(self.state),
            "Import": self._import,
            "Export": self._export,
        }
        side = el("div.stack.side", self._tree.html(marks), self._arranging(tool, parameter), _TARGET.html(self))
        return el("div.split", side, el("div.stack", self._tabs.html(parts), parts[self._tabs.current]()))

    def _findings(self, tool: Tool) -> list[Finding]:
        alike = _lookalikes(tuple((each.name, each.description) for each in self.state.suite.tools))
        return [*self._lint(tool, self.target or None), *(each for each in alike if each.path == tool.name)]

    def _arranging(self, tool: Tool, parameter: Parameter) -> Any:
        names = list(tool.parent(parameter).children if parameter.keys else self.state.suite.tools_by_name)
        place = names.index(parameter.name)
        yield el("div.row.tight", button("+ Parameter", self._add_parameter), button("+ Tool", self._add_tool))
        yield el(
            "div.row.tight",
            button("↑", self._move, place - 1, title="Move up", disabled=place == 0),
            button("↓", self._move, place + 1, title="Move down", disabled=place == len(names) - 1),
            button("Remove", self._remove),
        )

    def _add_parameter(self) -> None:
        tool, parameter = self.state.selected
        is_holder = not parameter.keys or parameter.element.type == "object"
        parent = parameter if is_holder else tool.parent(parameter)
        path = parent.child_path(_unused("new_parameter", parent.children))
        self.state.change(self.state.suite.edit({path: {"add": True, "type": "string"}}), path=path)
        self.aim('[name="Name"]', selects=True)

    def _add_tool(self) -> None:
        suite = self.state.suite
        name = _unused("new_tool", suite.tools_by_name)
        self.state.change(suite.with_tools([*suite.tools, Tool(name)]), path=name)
        self.aim('[name="Name"]', selects=True)

    def _move(self, place: int) -> None:
        if self._at.is_parameter():
            self._at.edit({"position": place})
        else:
            tools = [each for each in self.state.suite.tools if each.name != self._at.path]
            tools.insert(place, self._at.tool)
            self.state.change(self.state.suite.with_tools(tools), path=self._at.path)

    def _remove(self) -> None:
        suite = self.state.suite
        if self._at.is_parameter():
            self._at.edit({"remove": True})
        else:
            self.state.change(suite.with_tools(each for each in suite.tools if each.name != self._at.path))

    def _import(self) -> Any:
        yield _PASTED.html(self)
        yield hint(
            "OpenAI, Anthropic, Gemini, Bedrock, MCP, Cognipeer, Latitude, AGO or plain JSON Schema: "
            "the format is recognised. A tool with a name that is already here replaces that one."
        )
        yield el("div.row", button("Add these tools", self._paste, look="primary"), upload("Upload a file", self._read))

    def _paste(self) -> None:
        if not self.pasted.strip():
            raise ParamlabError("Paste a schema first, or upload a file.")
        self._take(self.pasted, "tool")
        self.pasted = ""  # a platform's file may hold a key

    def _read(self, name: str, data: bytes) -> None:
        with located(name):
            self._take(decode(data), PurePath(name).stem)

    def _take(self, text: str, name: str) -> None:
        found, suite = parse_tools(text, name), self.state.suite
        first = found.tools[0].name
        kept = {} if self.state.is_blank else suite.tools_by_name
        tools = kept | {tool.name: tool for tool in found.tools}
        if self.state.is_blank and not suite.folder:
            suite = Suite(found.tools, suite.samples, name=first, prompt=found.prompt, check=False, **suite.settings)
        self.state.change(suite.with_tools(tools.values()), path=first)
        self._tabs.open("Form")
        self.say(f"Read {counted(len(found.tools), 'tool')} in the {found.dialect} format.")

    def _export(self) -> Any:
        yield row(self, [_DIALECT])
        try:
            text, losses = self._converted(self.state.suite.tools, self.dialect)
        except ParamlabError as error:
            yield el("div.finding.bad", str(error))
            return
        yield el("div.stack.tight.scrolling", (el("div.finding.warn", loss) for loss in losses))
        yield el("pre.listing", clipped(text, 100_000))
        yield el("div.actions", button("Download", self._download, look="primary"))

    def _download(self) -> Download:
        text, _losses = self._converted(self.state.suite.tools, self.dialect)
        return Download(file_name(self.dialect), text)


@lru_cache(maxsize=1)
def _lookalikes(descriptions: tuple[tuple[str, str], ...]) -> list[Finding]:
    """The one rule that needs every tool, though not their parameters."""
    findings = lint_tools([Tool(name, description) for name, description in descriptions])
    return [finding for finding in findings if finding.rule == "similar-tools"]


def _unused(stem: str, taken: Container[str]) -> str:
    if stem not in taken:
        return stem
    return next(f"{stem}_{number}" for number in count(2) if f"{stem}_{number}" not in taken)


class Tree:
    """The tools and parameters to choose from. Only the selected tool is unfolded."""

    def __init__(self, state: State) -> None:
        self._state, self.words = state, ""

    def html(self, marks: Mapping[str, Html]) -> Any:
        """`marks` go beside their paths."""
        (current, selected), words = self._state.selected, self.words.strip().casefold()
        found: list[Parameter] = []
        for tool in self._state.suite.tools:
            unfolded = tool.paths.values() if words or tool is current else [tool.root]
            found += [parameter for parameter in unfolded if words in parameter.path.casefold()]
        rows = [self._node(each, each is selected, marks.get(each.path)) for each in found[:MOST_ROWS]]
        more = len(found) > MOST_ROWS and hint(f"{len(found) - MOST_ROWS:,} more. Search to find them.")
        return _SEARCH.html(self), el(
            "div.tree", rows or hint("Nothing has that name."), more, data_shows="[aria-current]"
        )

    def _node(self, parameter: Parameter, is_selected: bool, mark: Html | None) -> Html:
        is_tool, is_found = not parameter.keys, self.words.strip()
        kind = f"{parameter.item.type}[]" if parameter.item else parameter.type
        return el(
            "button.node.tool" if is_tool else "button.node",
            el("span.name", parameter.path if is_found else parameter.name),
            parameter.required and not is_tool and el("span.required", "*", title="Required"),
            mark,
            el("span.type", "tool" if is_tool else kind),
            do=act(self._state.select, parameter.path),
            style=f"--depth: {0 if is_found else len(parameter.keys)}",
            title=parameter.path,
            aria_current=is_selected,
        )
