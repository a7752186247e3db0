"""Tools that are pasted, or read from where they live."""

import json
import shlex
import sys
from pathlib import Path
from threading import Event

import pytest
from widget_kit import TOOL, bookings, buttons, click, field, fields, fill, text, wait

from toolkit import Workbench
from toolkit.widgets import SchemaEditor, schema_import

ROOMS = Path(__file__).parents[2] / "data" / "rooms_server.py"


@pytest.fixture
def editor():
    editor = SchemaEditor(bookings(3).with_variant("v", {"area": "The area."}))
    click(editor, "Import")
    return editor


def read(widget, path):
    click(widget, "ReadEnter", Path=str(path))
    wait()


def test_pasting_over_a_tool_says_so(editor):
    fill(editor, "Paste your tools", json.dumps([TOOL | {"description": "New."}]))
    click(editor, "Add these tools")
    assert "Replaced book. Undo" in text(editor)


def test_an_mcp_server_starts_a_suite_that_keeps_no_command():
    bench = Workbench()
    fill(bench, "Or read from", "server")
    fill(bench, "Command or URL", shlex.join([sys.executable, str(ROOMS)]))
    click(bench, "Read")
    wait()
    assert "New: book_room and cancel_booking" in text(bench) and bench.state.is_blank
    click(bench, "Use these tools")
    assert "meeting rooms" in bench.value.settings["system"] and "rooms_server" not in str(bench.value.written())


def test_code_runs_only_on_a_click_and_is_read_again(editor, tmp_path):
    code, ran = tmp_path / "tools.py", tmp_path / "ran"
    code.write_text(f"open({str(ran)!r}, 'w').close()\ndef book(day: str):\n    'Book it.'\n")
    fill(editor, "Path", str(code))
    wait()
    assert not ran.exists()
    read(editor, code)
    assert "Different from the suite's: book" in text(editor) and "That edit is dropped" in text(editor)
    click(editor, "Use these tools")
    assert "Replaced book" in text(editor) and len(editor.value.samples) == 3
    code.write_text("def book(day: str):\n    'Book it now.'\n")
    click(editor, "Read the source again")
    wait()
    editor.value = editor.value.with_settings(system="Typed meanwhile.")
    click(editor, "Use these tools")
    assert editor.value.tools[0].description == "Book it now." and editor.value.settings["system"] == "Typed meanwhile."


def test_some_operations_of_openapi_join_the_present_tools(editor, tmp_path):
    paths = {f"/{n}": {"get": {"operationId": f"get_{n}"}} for n in range(130)}
    (api := tmp_path / "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    read(editor, api)
    assert "OpenAI takes 128 at most" in text(editor) and "to be removed: book" in text(editor)
    read(editor, f"{api}:get_1,get_2")
    click(editor, "Keep the others too")
    assert list(editor.value.tools_by_name) == ["book", "get_1", "get_2"]


def test_a_failure_is_shown_and_can_be_tried_again(editor, tmp_path):
    read(editor, tmp_path / "nowhere.json")
    assert (
        "nowhere.json" in text(editor) and "ReadEnter" in buttons(editor) and "Use these tools" not in buttons(editor)
    )


def test_a_token_is_only_named_and_goes_to_one_host(editor, monkeypatch):
    asked, may_end = [], Event()
    monkeypatch.setenv("ROOMS_TOKEN", "hush-hush")
    monkeypatch.setattr(schema_import, "read_source", lambda source: (asked.append(source), may_end.wait()))
    fill(editor, "Or read from", "server")
    assert not fields(editor, "Token variable")
    fill(editor, "Command or URL", "http://127.0.0.1:1/mcp")
    fill(editor, "Token variable", "ROOMS_TOKEN")
    click(editor, "Read")
    click(editor, "Stop waiting")
    may_end.set()
    wait()
    assert asked[0].token_env == "ROOMS_TOKEN" and "hush" not in editor.markup and "The source has" not in text(editor)
    fill(editor, "Command or URL", "http://127.0.0.1:2/mcp")
    assert field(editor, "Token variable").value == ""


def test_an_error_names_no_flag_of_the_command():
    editor = SchemaEditor()
    click(editor, "Read", Path="http://127.0.0.1/mcp")
    wait()
    assert "read it as an MCP server." in text(editor) and "--mcp" not in text(editor)
