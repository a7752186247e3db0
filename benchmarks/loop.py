"""From a source to a wording in that source: each step through Python, the command and the Workbench, at two sizes."""

import json
import os
import shlex
import sys
import time
from contextlib import chdir
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import workload
from features import PARAMLAB, command, log_of

from toolkit import McpServer, Model, Suite, Workbench, adoption, draft

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the scripted writer, and for working the widgets
from server import Server
from widget_kit import click, fill, tab, upload, wait
from writer import faithful

NUMBERS = count()
SERVER = [sys.executable, "server.py"]
HEAD = """\
from typing import Annotated
from mcp.server.mcpserver import MCPServer
from pydantic import Field
server = MCPServer("bench")
"""
TOOL = '''
@server.tool()
def book_{0}(city: Annotated[str, Field(description="City")], day: str, seats: int = 1):
    """Book trip {0}."""
'''


def write_sources(tools):
    functions = "".join(map(TOOL.format, range(tools)))
    Path("server.py").write_text(f"{HEAD}{functions}\nif __name__ == '__main__':\n    server.run()\n")
    body = {"content": {"application/json": {"schema": workload.tool()["parameters"]}}}
    paths = {f"/{n}": {"post": {"operationId": f"search_{n}", "requestBody": body}} for n in range(tools)}
    Path("api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}, indent=2))


def row(label, *ways, prepare=lambda: None):
    seconds = []
    for way in ways:
        prepare()
        os.environ["PARAMLAB_CACHE"] = str(Path(f"cache-{next(NUMBERS)}").absolute())
        started = time.perf_counter()
        way()
        seconds.append(time.perf_counter() - started)
    print(f"{label:44}", *(f"{each:9.2f}" for each in seconds), flush=True)


def saved(suite):
    return suite.save(f"suite-{next(NUMBERS)}").folder.path


def read_in_widget(**typed):
    bench = Workbench()
    for label, text in typed.items():
        fill(bench, label, text)
    click(bench, "ReadEnter")
    wait()
    click(bench, "Use these tools")


def sources(tools):
    def new(*flags):
        command(PARAMLAB, "new", f"new-{next(NUMBERS)}", *flags)

    row(
        f"Read an MCP server, {tools} tools",
        lambda: Suite.from_source(McpServer(SERVER)),
        lambda: new("--mcp", shlex.join(SERVER)),
        lambda: read_in_widget(**{"Or read from": "server", "Command or URL": shlex.join(SERVER)}),
    )
    for kind, path in (("Python", "server.py"), ("OpenAPI", "api.json")):
        row(
            f"Read {kind}, {tools} tools",
            lambda path=path: Suite.from_source(path),
            lambda path=path: new("--from", path),
            lambda path=path: read_in_widget(Path=path),
        )


def drafting(suite, drafts, model):
    def in_widget():
        bench = Workbench(suite, model)
        tab(bench, "Samples")
        tab(bench, "Draft")
        click(bench, "Write drafts", **{"How many": str(drafts)})
        wait()
        assert bench.value.samples

    folder = saved(suite)
    row(
        f"Draft {drafts}, with an instant writer",
        lambda: draft(suite, model, count=drafts, progress=False),
        lambda: command(PARAMLAB, "draft", folder, "--count", drafts, "--model", "m", "--base-url", model.url),
        in_widget,
    )


def logs(lines):
    def in_widget():
        bench = Workbench(suite)
        tab(bench, "Samples")
        upload(bench, "log.jsonl", text)
        click(bench, "Add")

    suite, text = workload.suite(1), log_of(lines)
    Path("log.jsonl").write_text(text)
    folder = saved(suite)
    row(
        f"Add a log of {lines:,} lines",
        lambda: suite.add_samples("log.jsonl"),
        lambda: command(PARAMLAB, "add", folder, "log.jsonl"),
        in_widget,
    )


def adopting(suite, tools):
    def in_widget():
        bench = Workbench(suite)
        with bench.state.acting():
            bench.state.adopt_into_source("v")
        click(bench, "Show the changes", **{"File or folder": "server.py"})
        wait()
        click(bench, "Write 1 file")

    suite = suite.with_variant("v", {"*.city": "The city.", "*.day": "The day, as YYYY-MM-DD."})
    folder = saved(suite)
    row(
        f"Adopt {2 * tools} wordings into Python",
        lambda: adoption(suite, "v", "server.py").write(),
        lambda: command(PARAMLAB, "adopt", folder, "v", "--into", "server.py", "--yes"),
        in_widget,
        prepare=lambda: write_sources(tools),
    )


if __name__ == "__main__":
    print(f"{'In seconds':44}", *(f"{way:>9}" for way in ("Python", "Command", "Widget")))
    with TemporaryDirectory() as scratch, chdir(scratch), Server(faithful) as writer:
        for scale in (1, 10):
            write_sources(12 * scale)
            sources(12 * scale)
            rooms = Suite.from_source("server.py")
            drafting(rooms, 40 * scale, Model("m", base_url=writer.url))
            logs(1000 * scale)
            adopting(rooms, 12 * scale)
