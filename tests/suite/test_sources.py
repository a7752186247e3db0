"""Python files as sources, and a source's tools in place of a suite's copy."""

import json
import os
from pathlib import Path

import pytest
from kit import BOOK, cities, folder, tool

from toolkit import ParamlabError, Suite, lint
from toolkit.suite.sources import Found, SourceWarning, read_source, refreshed

BOOK_PY = '''
def book(city: str, seats: int = 2):
    """Book.

    Args:
        city: %s
    """
'''
SERVER = "from mcp.server import MCPServer\ndef make():\n s = MCPServer('s', instructions='Hi.')\n s.tool()(book)\n return s\n"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_is_read_afresh_and_leaves_nothing_behind(paramlab):
    Path("app").mkdir()
    Path("app/__init__.py").touch()
    Path("app/all.py").write_text(
        "import os\nfrom .one import book\nprint('Hi')\nos.environ['LEFT'] = '1'\ntools = [book]"
    )
    for wording in ("One.", "Two."):
        Path("app/one.py").write_text(BOOK_PY % wording)
        status, printed = paramlab("convert app/all.py --to plain")
        assert status == 0 and json.loads(printed)[0]["parameters"]["properties"]["city"]["description"] == wording
    assert "LEFT" not in os.environ


def test_a_file_gives_its_server_and_not_its_helpers():
    Path("a.py").write_text(f"{BOOK_PY}{SERVER}server = make()\nif __name__ == '__main__':\n server.run()")
    suite = Suite.from_source("a.py")
    assert list(suite.tools_by_name) == ["book"] and suite.settings["system"] == "Hi."
    assert Suite.from_source("a.py:book").tools == suite.tools


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        ("x = 1\nimport nowhere", "", "a.py: line 2: ModuleNotFoundError.*--mcp"),
        ("def (", "", "SyntaxError.*line 1"),
        ("import sys; sys.exit('No key.')", "", "(?s)ended its process.*No key"),
        (BOOK_PY, ":bok", "Did you mean 'book'"),
        ("x = 1", "", "no tools"),
        (BOOK_PY + SERVER, "", r"NAME\(\)"),
    ],
)
def test_a_file_that_gives_no_tools(code, name, message):
    Path("a.py").write_text(code)
    with pytest.raises(ParamlabError, match=message):
        Suite.from_source(f"a.py{name}")


def test_a_suite_never_runs_a_file(tmp_path):
    home = folder(tmp_path / "s", [])
    (home / "tools.py").write_text("open('ran', 'w')")
    assert Suite.load(home).tools and not Path("ran").exists()


def test_a_gate_watches_the_code(paramlab):
    before = Path("s/tools.json").read_text()
    Path("a.py").write_text(BOOK_PY % "The city, exactly as said.")
    assert paramlab("run s --from a.py:book --out old")[0] == 0
    Path("a.py").write_text(BOOK_PY % "A place.")
    status, printed = paramlab("run s --from a.py --against old/run.json")
    assert status == 1 and "Gate failed: " in printed and "the source has changed book" in printed
    assert Path("s/tools.json").read_text() == before


def test_what_no_longer_fits_is_named():
    suite = cities(1, v={"note": "A remark."})
    with pytest.raises(ParamlabError, match=r"(?s)variant 'v' edits book.note.*City 0.*city"):
        suite.with_source([tool(town="string")])
    with pytest.warns(SourceWarning, match="'v' edits book.note.*dropped"):
        assert suite.with_source([tool(town="string")], check=False).faults
    with pytest.warns(SourceWarning, match="book.note, so `presence_only`"):
        cities(1).with_settings(presence_only=["note"]).with_source([tool(city="string")])


def test_labels_may_be_ahead_of_the_suites_copy(paramlab):
    Path("new.json").write_text(json.dumps([BOOK]))
    Path("s/tools.json").write_text(json.dumps([tool(city="integer")]))
    assert [paramlab(f"run s {flags}")[0] for flags in ("", "--from new.json")] == [2, 0]


@pytest.mark.parametrize(
    ("own", "follows", "theirs", "sent", "says"),
    [
        ("Old", True, "New", "New", True),
        ("Old", True, "", None, True),
        ("Old", True, None, "Old", False),
        ("Old", True, "Old", "Old", False),
        (None, None, "New", "New", True),
        ("Mine", None, "New", "Mine", True),
        ("Mine", None, "", "Mine", False),
        ("Mine", False, "New", "Mine", False),
    ],
)
def test_whose_system_prompt_is_sent(recwarn, own, follows, theirs, sent, says):
    suite = cities(1).with_settings(system=own, system_from_source=follows)
    fresh = refreshed(suite, Found(read_source([BOOK]).file, theirs), check=True)
    assert (fresh.settings.get("system"), bool(recwarn)) == (sent, says)


@pytest.mark.parametrize(
    "docstring",
    [
        "Book.\n\nArgs:\n    seats: How many people come\n        (1-12).",
        "Book.\n\n    Args:\n        seats (int): How many people come (1-12).\n    ",
        "Args:\n    seats: How many people come (1-12).",
        "Book.\n\n:param seats: How many people come (1-12).",
        "Book.\n\nParameters\n----------\nseats : int\n    How many people come (1-12).",
    ],
)
def test_lint_reads_a_docstring_in_a_description(docstring):
    found = lint([tool(city="string", seats={"type": "integer", "maximum": 8}) | {"description": docstring}])
    rules = {(each.rule, each.path) for each in found if each.rule in ("missing-description", "contradicted-bounds")}
    assert rules == {("missing-description", "book.city"), ("contradicted-bounds", "book.seats")}
