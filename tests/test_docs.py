"""The manual's examples run as printed, with a scripted server in place of every model."""

import re
import shlex
import shutil
import sys

import pytest
from kit import ROOT
from writer import faithful, misread_days

import toolkit
from toolkit.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [(page.stem, *block) for page in PAGES for block in re.findall(r"(?s)```(\w*)\n(.*?)```", page.read_text())]
PYTHON = [pytest.param(code, id=page) for page, language, code in BLOCKS if language == "python"]
# A synopsis has a word in capitals right after the command.
COMMANDS = [
    line for *_, code in BLOCKS for line in re.findall(r"(?m)^paramlab (\w+ (?!evals)[a-z][\w./]* [^>\n]*)", code)
]
CALL = {"origin": "BOS", "destination": "DEN", "date": "2027-03-04"}


@pytest.fixture(autouse=True)
def clone(server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    shutil.copytree(ROOT / "data/flights", tmp_path / "suite")
    shutil.copy(ROOT / "data/flights/tools.json", tmp_path)
    monkeypatch.chdir(tmp_path)
    for name, value in {"PARAMLAB_MODEL": "scripted", "OPENAI_BASE_URL": server.url, "MY_KEY": "secret"}.items():
        monkeypatch.setenv(name, value)
    server.script = lambda seen: [("search_flights", CALL)] if seen.tools else faithful(seen)


@pytest.mark.parametrize("code", PYTHON)
def test_a_python_example_runs(code):
    suite = toolkit.Suite.load("suite").with_variant("iso", {"date": "Day, as YYYY-MM-DD."})
    names = {name: getattr(toolkit, name) for name in toolkit.__all__} | {"suite": suite, "model": toolkit.Model()}
    exec(code.replace('Model("local")', "Model()").replace("../data", "data"), names)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_runs(line, server):
    if "--against" in line:
        main(["run", "suite", "--out", "main"])
    status = main(shlex.split(line.replace("https://host/v1", server.url)))
    assert status == (1 if "--fail-under" in line else 0)  # one reply to every sample is no 80%


def test_the_readmes_loop_ends_in_the_servers_source(server, monkeypatch):
    shutil.copy("data/rooms_server.py", "server.py")
    misread_days(server)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    for line in re.findall(r"(?m)^paramlab (\w+ evals[^#\n]*)", (ROOT / "README.md").read_text()):
        assert main(shlex.split(line.replace("python", sys.executable))) == 0
    listed = toolkit.Suite.from_source(toolkit.McpServer([sys.executable, "server.py"])).wordings
    assert "4 March" not in listed["book_room.day"]  # which the model says for every day, and no user did
    assert "YYYY" in listed["book_room.day"] and listed == toolkit.Suite.load("evals").wordings
