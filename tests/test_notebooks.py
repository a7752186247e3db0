"""Every notebook runs from top to bottom: the quick start on the real local model, the rest on a scripted server."""

import shutil

import nbformat
import pytest
from kit import ROOT, needs_local_model, needs_promptl
from nbclient import NotebookClient

from toolkit import Run
from toolkit.cli import main

QUICKSTART, *OTHERS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    NotebookClient(notebook, timeout=1200, resources={"metadata": {"path": path.parent}}).execute()
    return str([cell.get("outputs") for cell in notebook.cells])


def copied(notebook, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    return shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks") / notebook.name


@pytest.fixture
def scripted(server, monkeypatch):
    monkeypatch.setenv("PARAMLAB_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = lambda seen: [(seen.tools[0]["name"], {"time": "19:00", "guests": 2})]
    return server


@needs_local_model
def test_the_quick_start_on_the_local_model(tmp_path):
    execute(copied(QUICKSTART, tmp_path))
    result = Run.load(tmp_path / "out/quickstart")
    assert result.errors == 0 and result.decision.action == "ship"  # its text explains a ▲


@needs_promptl
@pytest.mark.parametrize("notebook", OTHERS, ids=lambda path: path.stem)
def test_a_notebook(notebook, scripted, tmp_path):
    assert "On scripted" in execute(copied(notebook, tmp_path))


@needs_promptl
@pytest.mark.parametrize("start", [[], ["--from", str(ROOT / "data/weather/tools.promptl")]])
def test_the_starter_notebook(start, scripted, tmp_path):
    assert main(["new", str(tmp_path / "mine"), *start]) == 0
    execute(tmp_path / "mine/start.ipynb")
    assert Run.load(tmp_path / "mine/out").record.variants == ["baseline", "reworded"]
