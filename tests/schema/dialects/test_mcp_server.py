"""Live servers: real processes, and a real HTTP server on loopback."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from toolkit import McpServer, ParamlabError, Suite

# It speaks the protocol by hand, so that it starts at once and can misbehave.
SERVER = """
import json, os, subprocess, sys, time
mode = sys.argv[1]
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
open("pids.new", "w").write(f"{os.getpid()} {child.pid}")
os.replace("pids.new", "pids")
print("Starting up", flush=True)
print("no database for", os.environ.get("MY_TOKEN"), file=sys.stderr, flush=True)
if mode == "hangs":
    time.sleep(60)
for line in sys.stdin if mode != "dies" else ():
    asked = json.loads(line)
    open("asked", "a").write(asked["method"] + " ")
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}, "instructions": "Be brief."}
        answer = {"result": {"protocolVersion": "2025-06-18", **about}}
    if asked["method"] == "tools/list":
        page = int(asked.get("params", {}).get("cursor") or 0)
        more = {"nextCursor": "1" if mode == "loops" else str(page + 1)} if page < 2 else {}
        schema = {"type": "object", "properties": {"a": {"default": None}}}
        answer = {"result": {"tools": [{"name": f"tool{page}", "inputSchema": schema}], **more}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
TOKEN = "s3cret-value"


@pytest.fixture(autouse=True)
def beside_the_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_TOKEN", TOKEN)
    Path("server.py").write_text(SERVER)


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def all_are_gone():
    def is_gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, Path("pids").read_text().split()))


def test_every_page_is_read_under_a_running_loop_and_nothing_is_called(caplog):
    async def cell():
        return Suite.from_source(McpServer([sys.executable, "server.py", "works"]))

    suite = asyncio.run(cell())
    assert list(suite.tools_by_name) == ["tool0", "tool1", "tool2"] and suite.settings["system"] == "Be brief."
    assert suite.tools[0].parameters == {"type": "object", "properties": {"a": {"default": None}}}
    assert "tools/call" not in Path("asked").read_text() and not caplog.records
    assert soon(all_are_gone)


@pytest.mark.parametrize(
    ("mode", "timeout", "message"),
    [("dies", 30, "stopped before"), ("hangs", 1.5, "in 1.5 s"), ("loops", 30, "pages repeat")],
)
def test_a_server_that_fails_is_quoted_and_ended(mode, timeout, message):
    with pytest.raises(ParamlabError, match=f"(?s){message}.*no database for …"):
        Suite.from_source(McpServer([sys.executable, "server.py", mode], timeout=timeout))
    assert soon(all_are_gone)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_no_server_outlives_the_command(how):
    code = "import signal, sys, toolkit.cli; signal.signal(2, signal.default_int_handler); sys.exit(toolkit.cli.main())"
    words = [sys.executable, "-c", code, "new", "s", "--mcp", f"{sys.executable} server.py hangs"]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as command:
        assert soon(Path("pids").exists)
        command.send_signal(getattr(signal, how))
        assert command.communicate(timeout=20)[1].strip() == b""
    assert command.returncode in (130, -9) and soon(all_are_gone)


@pytest.fixture(scope="module")
def url():
    import uvicorn
    from mcp.server import MCPServer
    from starlette.responses import Response

    server = MCPServer("tables", instructions="Be brief.", log_level="CRITICAL")
    server.tool(name="book")(lambda city: city)
    inner = server.streamable_http_app()

    async def app(scope, *rest):
        is_allowed = scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        await (inner if is_allowed else Response(status_code=401))(scope, *rest)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        web = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=web.run, args=([listening],))
        thread.start()
        yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        web.should_exit = True
        thread.join()


def test_a_token_is_sent_and_stored_nowhere(url, paramlab):
    status, printed = paramlab(f"new mine --mcp {url}/mcp --mcp-token-env MY_TOKEN")
    assert status == 0 and "paramlab draft mine" in printed and list(Suite.load("mine").tools_by_name) == ["book"]
    assert not any(TOKEN in text or url in text for text in (printed, *map(Path.read_text, Path("mine").iterdir())))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--mcp URL/mcp", "401. Name the variable"),
        ("--mcp URL/mcp --mcp-token-env PARAMLAB_MODEL", "refuses the token in PARAMLAB_MODEL"),
        ("--mcp URL/sse --mcp-token-env MY_TOKEN", "404. Give the URL"),
        ("--mcp URL/mcp --mcp-token-env UNSET", "UNSET holds no token"),
        (f"--mcp URL/mcp --mcp-token-env {TOKEN}", "holds no token"),
        ("--mcp server.py", "no program 'server.py'"),
        ("--mcp server --mcp-token-env MY_TOKEN", "for a server's URL"),
        (f"--mcp KEY={TOKEN}", "no shell"),
        ("--mcp 'a", "not closed"),
        ("--mcp-token-env MY_TOKEN", "goes with --mcp"),
        ("--from URL/mcp", "as an MCP server (--mcp"),
    ],
)
def test_a_refusal_says_the_way_out(url, paramlab, flags, message):
    status, printed = paramlab(f"new mine {flags.replace('URL', url)}")
    assert status == 2 and message in printed and TOKEN not in printed and not Path("mine").exists()


@pytest.mark.parametrize("wrap", ['{"mcpServers": %s}', '{"servers": %s}', '{"mcp": {"servers": %s}}', "%s"])
def test_a_config_is_refused_with_the_flags_to_type(paramlab, wrap):
    servers = {
        "files": {"command": "npx", "args": ["-y", "@acme/files", "/my docs"], "env": {"KEY": "hunter2"}},
        "db": {
            "command": "db",
            "args": ["pg://me:hunter2@h/db", "--pass", "hunter2", "--key=hunter2", "-p", "hunter2", "-phunter2"],
        },
        "web": {
            "url": "https://me:hunter2@acme.test/hunter2hunter2/mcp?k=hunter2",
            "headers": {"A": "hunter2"},
            "args": [],
        },
    }
    if wrap != "%s":
        del servers["web"]["args"]
    Path("config.json").write_text(wrap % json.dumps(servers))
    status, printed = paramlab("new mine --from config.json")
    assert status == 2 and "hunter2" not in printed
    assert """files: --mcp "npx -y @acme/files '/my docs'" (first set KEY)""" in printed
    assert """web: --mcp "https://acme.test/…/mcp…" --mcp-token-env VAR""" in printed
