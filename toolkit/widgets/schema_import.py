"""Bringing tools in: pasted, uploaded, or read from where they live. A source is read only on a click."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, located
from toolkit.files import decode
from toolkit.files.parse import same
from toolkit.schema.dialects import parse_tools
from toolkit.schema.dialects.mcp_server import TIMEOUT, McpServer
from toolkit.schema.tool import Tool
from toolkit.suite import Suite
from toolkit.suite.cells import typed_number
from toolkit.suite.sources import Found, collected_warnings, read_source, refreshed
from toolkit.widgets.errands import Errand
from toolkit.widgets.markup import Choice, Field, Tabs, Text, act, attribute, button, el, findings, hint, row, upload
from toolkit.widgets.model_form import secret_variables
from toolkit.widgets.page import Page
from toolkit.widgets.state import Remembered, State
from toolkit.words import counted, listing

_PASTED = attribute("pasted", "Paste your tools", Text('[{"name": "search", "parameters": {...}}]', 6), look="code")


class PastePage(Page):
    pasted = ""

    def __init__(self, state: State, tabs: Tabs) -> None:
        super().__init__(state)
        self._tabs = tabs

    def draw(self) -> Any:
        yield _PASTED.html(self)
        yield hint(
            "OpenAI, Anthropic, Gemini, Bedrock, MCP, OpenAPI, Cognipeer, Latitude, AGO or plain JSON Schema: "
            "the format is recognised. A tool with a name that is already here replaces that one."
        )
        add = el("button.button.primary", "Add these tools", do=act(self._paste), data_key="enter")  # with Ctrl
        yield el("div.row", add, upload("Upload a file", self._read))

    def _paste(self) -> None:
        if not self.pasted.strip():
            raise ParamlabError("Paste a schema first, or upload a file.")
        self._take(self.pasted, "tool")
        self.pasted = ""  # a platform's file may hold a key

    def _read(self, name: str, data: bytes) -> None:
        with located(name):
            self._take(decode(data), PurePath(name).stem)

    def _take(self, text: str, name: str) -> None:
        file = parse_tools(text, name)
        self.say(
            f"Read {counted(len(file.tools), 'tool')} in the {file.dialect} format. {_add(self.state, Found(file))}"
        )
        self._tabs.open("Form")


class Reading(NamedTuple):
    found: Found
    warnings: list[str]
    source: str | McpServer

    @classmethod
    def of(cls, source: str | McpServer) -> "Reading":
        with collected_warnings() as warnings:
            return cls(read_source(source), warnings, source)


def _token_variables(_: object) -> dict[str, str]:
    return {"": "(none)"} | secret_variables()


def _set_server(page: "SourcePage", text: str) -> None:
    if text.split("/")[:3] != page.server.split("/")[:3]:  # a token was chosen for one host
        page.token_env = ""
    page.server = text


_KINDS = {"file": "File", "server": "MCP server"}
_SOURCE: list[Field["SourcePage"]] = [
    attribute("kind", "Or read from", Choice(_KINDS), look="source"),
    attribute("file", "Path", Text("server.py"), applies=lambda page: page.kind == "file", look="widest"),
    Field(
        "Command or URL",
        Text("python server.py, or https://host/mcp", live=True),
        read=lambda page: page.server,
        edit=_set_server,
        applies=lambda page: page.kind == "server",
        look="widest",
    ),
    attribute("token_env", "Token variable", Choice(_token_variables), applies=lambda page: page.is_url),
    attribute("seconds", "Seconds to wait", Text(str(TIMEOUT)), applies=lambda page: page.kind == "server"),
]
_ADVICE = {
    "file": "A tools file, OpenAPI, a log that holds its tools, or Python, which is run. "
    "To take only some, name them: server.py:agent, or openapi.yaml:issues_*,pulls_get.",
    "server": "A command is run, with no shell. No tool is called, and the suite keeps neither command nor URL. "
    "Type no token here: set it in the environment before JupyterLab starts.",
}


class SourcePage(Page):
    """What a worker reads is only shown. A second click takes it into the suite as that is by then."""

    kind, file, server, token_env, seconds = "file", "", "", "", ""
    last: str | McpServer | None = None  # the latest source that gave tools

    def __init__(self, state: State, tabs: Tabs) -> None:
        super().__init__(state)
        self._tabs, self._outcome = tabs, Remembered(_outcome)
        self._reading = Errand(self, Reading.of, self._have_read)

    @property
    def is_url(self) -> bool:
        return self.kind == "server" and self.server.strip().lower().startswith(("http://", "https://"))

    def draw(self) -> Any:
        read = button("Read", self._read_named, key="enter", disabled=self._reading.is_awaited)
        yield el("div.footer", row(self, _SOURCE, read))
        yield hint(_ADVICE[self.kind])
        if self._reading.is_awaited:
            yield el("div.finding.info", "Reading…", button("Stop waiting", self._reading.drop), role="status")
        elif self._reading.result:
            yield el("div.card.stack.reading", self._preview(self._reading.result))

    def _preview(self, reading: Reading) -> Any:
        state, tools = self.state, reading.found.file.tools
        try:
            suite, warnings = self._outcome(state.suite, reading.found, state.is_blank)
        except ParamlabError as error:
            yield el("div.finding.bad", str(error))
            return
        present = {} if state.is_blank else state.suite.tools_by_name
        differences = {
            "New": [tool.name for tool in tools if tool.name not in present],
            "Different from the suite's": _differing(present, tools),
            "Only in the suite, and so to be removed": [name for name in present if name not in suite.tools_by_name],
        }
        lines = [el("p", el("strong", f"{how}: "), listing(names, 12)) for how, names in differences.items() if names]
        yield el("h3", f"The source has {counted(len(tools), 'tool')}")
        yield el("div.stack.tight.words", lines or hint("The suite's copy of them is up to date."))
        yield findings([*reading.warnings, *warnings])
        yield el(
            "div.actions",
            button("Use these tools", self._use, self._reading.serial, look="primary"),
            bool(present.keys() - suite.tools_by_name.keys())
            and button("Keep the others too", self._join, self._reading.serial),
            button("Cancel", self._reading.drop, key="escape"),
        )

    def _read_named(self) -> None:
        if not (named := (self.file if self.kind == "file" else self.server).strip()):
            raise ParamlabError("Give the file's path." if self.kind == "file" else "Give the server's command or URL.")
        if self.kind == "file":
            self._reading.start(named)
        elif (seconds := typed_number(self.seconds.strip() or str(TIMEOUT))) > 0:
            self._reading.start(McpServer(named, self.token_env or None, timeout=seconds))
        else:
            raise ParamlabError("The seconds to wait are a number above 0.")

    def read_again(self) -> None:
        if self.last and not self._reading.is_awaited:
            self._reading.start(self.last)
        self._tabs.open("Import")

    def _have_read(self) -> None:
        if reading := self._reading.result:
            self.last = reading.source
            self.aim(".wb-reading")

    def _use(self, _serial: int) -> None:
        state, found = self.state, self._taken()
        replaced = _replaced(_differing(state.suite.tools_by_name, found.file.tools))
        state.change(self._outcome(state.suite, found, state.is_blank)[0])
        self.say(f"The suite has the source's {counted(len(found.file.tools), 'tool')}. {replaced}")

    def _join(self, _serial: int) -> None:
        found = self._taken()
        self.say(f"Added the source's {counted(len(found.file.tools), 'tool')}. {_add(self.state, found)}")

    def _taken(self) -> Found:
        reading = self._reading.result
        assert reading
        self._reading.drop()
        self._tabs.open("Form")
        return reading.found


def _outcome(suite: Suite, found: Found, is_blank: bool) -> tuple[Suite, list[str]]:
    """The suite with just the source's tools, and what that does not carry over."""
    if is_blank:
        return _started(suite, found), []
    with collected_warnings() as warnings:
        new = refreshed(suite, found, check=False)
    return new, warnings + ["To add the log's conversations too, upload it in Samples."] * bool(found.samples)


def _started(blank: Suite, found: Found) -> Suite:
    suite = blank.with_tools(found.file.tools)
    samples, settings = [*suite.samples, *found.samples], found.settings | suite.settings
    if suite.folder:
        return suite.with_samples(samples).with_settings(**settings)
    variants = {name: variant.stated for name, variant in suite.variants.items()}
    name, prompt = suite.tools[0].name, found.file.prompt
    return Suite(suite.tools, samples, variants, name=name, prompt=prompt, check=False, **settings)


def _add(state: State, found: Found) -> str:
    """Put tools beside the present ones, and say which of those they replace."""
    suite, tools = state.suite, found.file.tools
    if state.is_blank:
        state.change(_started(suite, found), path=tools[0].name)
        return ""
    joint = suite.tools_by_name | {tool.name: tool for tool in tools}
    state.change(suite.with_tools(joint.values()), path=tools[0].name)
    return _replaced([tool.name for tool in tools if tool.name in suite.tools_by_name])


def _replaced(names: list[str]) -> str:
    return f"Replaced {listing(names, 6)}." if names else ""


def _differing(present: dict[str, Tool], tools: Sequence[Tool]) -> list[str]:
    known = (tool for tool in tools if tool.name in present)
    return [tool.name for tool in known if not same(tool.written(), present[tool.name].written())]
