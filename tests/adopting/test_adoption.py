import json
import shutil
import subprocess
from pathlib import Path

import pytest

from toolkit import ParamlabError, Suite, Tool, adoption
from toolkit.cli import main

SERVER = """from mcp.server.mcpserver import MCPServer
from .models import Place

app = MCPServer("x")

@app.tool()
def go(place: Place, count: int = 1):
    '''Go.'''

@app.tool()
def stay(place: Place): ...
"""
MODELS = "from pydantic import BaseModel\n\nclass Place(BaseModel):\n    city: str\n"


def tool(name, description="", **properties):
    return Tool(name, description, {"type": "object", "properties": properties})


def text(description):
    return {"type": "string", "description": description}


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("app", "app/.venv", "app/node_modules"):
        Path(folder).mkdir()
        Path(folder, "server.py").write_text(SERVER)
    Path("app/models.py").write_text(MODELS)
    place = {"type": "object", "properties": {"city": {"type": "string"}}}
    return Suite([tool("go", "Go.", place=place, count={"type": "integer"}), tool("stay", place=place)]).save("s")


def test_a_shared_model_changes_only_for_all_its_users(suite):
    one = adoption(suite.with_variant("v", {"go.place.city": "A city."}), "v", "app")
    assert not one.diff and "shares it with stay.place.city" in one.unplaced[0] and '"A city."' in one.unplaced[0]
    adoption(suite.with_variant("v", {"*.place.city": "A city."}), "v", "app").write()
    assert 'city: Annotated[str, Field(description="A city.")]' in Path("app/models.py").read_text()
    assert Suite.load("s").wordings["stay.place.city"] == "A city."


def test_the_command_takes_a_file_and_tells_what_is_left(suite, capsys):
    Path("v.yaml").write_text("v: {(system): Be brief., stay: Stay., count: {description: Many., rename: n}}")
    assert main(["adopt", "s", "v.yaml", "--into", "app", "--yes"]) == 3
    assert 'Set this yourself: rename: "n"' in capsys.readouterr().out
    source = Path("app/server.py").read_text()
    assert 'MCPServer("x", instructions="Be brief.")' in source and '"""Stay."""' in source
    assert Path("app/.venv/server.py").read_text() == SERVER
    assert Suite.load("s").wordings["go.count"] == "Many."
    assert main(["adopt", "s", "v.yaml", "--yes"]) == 0 and Suite.load("s").wordings["go.n"] == "Many."


@pytest.mark.parametrize("changed", ["app/models.py", "app/server.py", "s/tools.json"])
def test_nothing_is_written_if_a_file_has_changed(suite, changed):
    change = adoption(suite.with_variant("v", {"go": "New.", "*.place.city": "New."}), "v", "app")
    Path(changed).write_text(Path(changed).read_text() + "\n")
    with pytest.raises(ParamlabError, match="changed on disk"):
        change.write()
    assert not any("New." in file.read_text() for file in Path().glob("[as]*/*.*") if file.is_file())


@pytest.mark.parametrize("content", ["", "[1]", "a: {}\nb: {}", "go: Text."])
def test_a_file_must_hold_one_variant(suite, content):
    Path("v.YAML").write_text(content)
    with pytest.raises(ParamlabError, match="must hold one variant"):
        suite.adopt("v.YAML")


def test_an_f_string_still_fills_in_its_value(tmp_path):
    (file := tmp_path / "a.py").write_text("""T = Tool(name="t", description=f"Use '{zone}' here.", inputSchema={})""")
    suite = Suite([tool("t", "Use 'UTC' here.")], [], {"a": {"t": "Use 'UTC' here. {}"}, "b": {"t": "Say UTC."}})
    assert """f"Use '{zone}' here. {{}}\"""" in adoption(suite, "a", file).diff
    assert "fills in `{zone}`" in adoption(suite, "b", file).unplaced[0]


def test_a_text_that_is_repeated_or_shared_is_listed(tmp_path):
    (file := tmp_path / "a.ts").write_text('f("Twice."); f("Twice."); f("Shared.")')
    tools = [tool("t", a=text("Twice."), b=text("Shared."), c=text("Shared."), d=text(""))]
    change = adoption(Suite(tools, [], {"v": {"a": "A", "b": "B", "d": "D"}}), "v", file)
    reasons = ["2 strings", "shares it with t.c", "no present text"]
    assert not change.diff and all(why in said for why, said in zip(reasons, change.unplaced, strict=True))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_javascript_reads_back_each_round(tmp_path):
    (file := tmp_path / "a.js").write_text(
        """// "One." isn't here\nconst r = /["`]/;\nconsole.log(JSON.stringify(["One.", 'It\\'s', `Three.`, "Fo" + "ur."]))"""
    )
    suite = Suite([tool("t", a=text("One."), b=text("It's"), c=text("Three."), d=text("Four."))])
    for ending in (" \"'`${x}\\", "\n\t\r\u2028\0é😀 // \\n"):
        edits = {name: suite.wordings[f"t.{name}"] + ending for name in "abcd"}
        suite = adoption(suite.with_variant("v", edits), "v", file).write()
        assert json.loads(subprocess.check_output(["node", file])) == list(edits.values())


def test_what_a_tool_in_another_file_may_import_is_not_changed_for_it(suite):
    source = SERVER.replace("from .models import Place", f"{MODELS}WORDS = 'Go.'").partition("\n@app.tool()\ndef stay")[
        0
    ]
    Path("one.py").write_text(source.replace("tool()", "tool(description=WORDS)"))
    change = adoption(suite.with_variant("v", {"go": "New.", "go.place.city": "A city."}), "v", "one.py")
    change.write()
    assert "stay.place.city" in change.unplaced[0]
    assert "WORDS = 'Go.'" in Path("one.py").read_text() and 'description="New."' in Path("one.py").read_text()


def test_the_diff_shows_no_key_that_stands_near_a_change(suite):
    Path("app/server.py").write_text(SERVER.replace("'''Go.'''", "'''Go.'''\n    fetch(api_key='sk-near')"))
    change = adoption(suite.with_variant("v", {"go": "Needs an API key to go."}), "v", "app", save_suite=False)
    assert "sk-near" not in change.diff and "Needs an API key to go." in change.diff
    change.write()
    assert "sk-near" in Path("app/server.py").read_text()
