"""The Schema tab: a tree of the tools, beside the parts that edit, lint, import and export them."""

from typing import Any

from toolkit.errors import ParamlabError
from toolkit.schema.dialects import DIALECTS, convert, file_name
from toolkit.schema.tool import Parameter, Tool, find
from toolkit.widgets.markup import Choice, Field, Html, Tabs, Text, attribute, button, el, findings, row
from toolkit.widgets.page import Download, Page
from toolkit.widgets.schema_form import Selection, schema_form
from toolkit.widgets.schema_import import PastePage, SourcePage
from toolkit.widgets.schema_json import SchemaJson
from toolkit.widgets.schema_lint import TARGET, LintPage
from toolkit.widgets.schema_tree import Tree
from toolkit.widgets.state import Remembered, State
from toolkit.words import clipped, unused

_DIALECT = attribute("dialect", "Format", Choice(list(DIALECTS)))
_SYSTEM_PROMPT: Field[State] = Field(
    "For every sample that has no system prompt of its own",
    Text("You are a travel assistant. Today is 1 March 2027.", rows=12, live=True),
    read=lambda state: state.suite.settings.get("system", ""),
    edit=lambda state, text: state.change(state.suite.with_settings(system=text or None), gesture="system"),
)


class SchemaPage(Page):
    dialect = "openai"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tabs = tabs = Tabs("Import" if state.is_blank else "Form")
        self._tree, self._json, self._lint = Tree(state), SchemaJson(state), LintPage(state, tabs)
        self._paste, self._source = PastePage(state, tabs), SourcePage(state, tabs)
        self._at = Selection(state, state.selected[1].path)
        self._converted = Remembered(convert)

    def draw(self) -> Any:
        (tool, parameter), lint = self.state.selected, self._lint
        if self._at.path != parameter.path:
            self._at = Selection(self.state, parameter.path)
            self._tabs.open("JSON" if self._tabs.current == "JSON" else "Form")
        lint.catch_up()
        own = (lint.finding(each) for each in lint.findings if each.path == parameter.path)
        parts = {
            "Form": lambda: (el("h3.path", parameter.path), schema_form(self._at, own)),
            "JSON": self._json.html,
            "Lint": lint.html,
            "System prompt": lambda: _SYSTEM_PROMPT.html(self.state),
            "Import": lambda: (self._paste.html(), self._source.html()),
            "Export": self._export,
        }
        again = self._source.last and el("div.row", button("Read the source again", self._source.read_again))
        side = [self._tree.html(lint.marks()), self._arranging(tool, parameter), again, TARGET.html(lint)]
        tabs = self._tabs.html(parts, Lint="…" if lint.is_behind else len(lint.findings))
        return el("div.split", el("div.stack.side", side), el("div.stack", tabs, parts[self._tabs.current]()))

    def _arranging(self, tool: Tool, parameter: Parameter) -> Any:
        names, path = self._neighbours(tool, parameter), parameter.path

        def arrow(label: str, way: str, step: int, end: str) -> Html:
            about: Any = dict.fromkeys(["title", "aria_label"], f"Move {path} {way}")
            return button(label, self._move, path, step, disabled=parameter.name == end, data_repeats=True, **about)

        yield el("div.row.tight", button("+ Parameter", self._add_parameter, path), button("+ Tool", self._add_tool))
        remove = button("Remove", self._remove, path, title=f"Remove {path}", aria_label=f"Remove {path}")
        yield el("div.row.tight", arrow("↑", "up", -1, names[0]), arrow("↓", "down", 1, names[-1]), remove)

    def _neighbours(self, tool: Tool, parameter: Parameter) -> list[str]:
        return list(tool.parent(parameter).children if parameter.keys else self.state.suite.tools_by_name)

    def _add_parameter(self, near: str) -> None:
        tool, parameter = find(self.state.suite.tools, near)
        is_holder = not parameter.keys or parameter.element.type == "object"
        parent = parameter if is_holder else tool.parent(parameter)
        path = parent.child_path(unused("new_parameter", parent.children, "_"))
        self.state.change(self.state.suite.edit({path: {"add": True, "type": "string"}}), path=path)
        self.aim('[name="Name"]', selects=True)

    def _add_tool(self) -> None:
        suite = self.state.suite
        name = unused("new_tool", suite.tools_by_name, "_")
        self.state.change(suite.with_tools([*suite.tools, Tool(name)]), path=name)
        self.aim('[name="Name"]', selects=True)

    def _move(self, path: str, step: int) -> None:
        suite = self.state.suite
        tool, parameter = find(suite.tools, path)
        place = self._neighbours(tool, parameter).index(parameter.name) + step
        if parameter.keys:
            self.state.change(suite.edit({path: {"position": place}}))
        else:
            tools = [each for each in suite.tools if each is not tool]
            tools.insert(place, tool)
            self.state.change(suite.with_tools(tools), path=path)

    def _remove(self, path: str) -> None:
        suite = self.state.suite
        if path in suite.tools_by_name:
            self.state.change(suite.with_tools(each for each in suite.tools if each.name != path))
        else:
            self.state.change(suite.edit({path: {"remove": True}}))

    def _export(self) -> Any:
        yield row(self, [_DIALECT])
        try:
            text, losses = self._converted(self.state.suite.tools, self.dialect)
        except ParamlabError as error:
            yield el("div.finding.bad", str(error))
            return
        yield findings(losses)
        yield el("pre.listing", clipped(text, 100_000))
        yield el("div.actions", button("Download", self._download, look="primary"))

    def _download(self) -> Download:
        text, _losses = self._converted(self.state.suite.tools, self.dialect)
        return Download(file_name(self.dialect), text)
