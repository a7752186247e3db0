"""Each notebook shows what its text says: the quick start on the real local model, the rest on a scripted server."""

import ast
import html
import re
import shutil
from typing import NamedTuple

import nbformat
import pandas as pd
import pytest
from kit import ROOT, needs_local_model, needs_promptl
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from writer import misread_days

from toolkit import Run, Suite
from toolkit.cli import main

WIDGET = "application/vnd.jupyter.widget-view+json"
TIME, GUESTS = "book_table.time", "book_table.guests"
RULE = "Time of arrival on the 24-hour clock, as HH:MM."
MISREAD = "Two couples at 8:15 pm."  # sample #31 of data/tables


class Shown(NamedTuple):
    """A cell's value, or what it printed."""

    text: str
    html: str = ""
    is_widget: bool = False

    @property
    def value(self):
        return ast.literal_eval(self.text)

    @property
    def table(self):
        """A DataFrame as it is displayed, so that each value is text."""
        rows = [re.findall(r"(?s)<t[hd]\b[^>]*>(.*?)</t[hd]>", row) for row in self.html.split("</tr>")[:-1]]
        header, *body = [[html.unescape(cell) for cell in row] for row in rows]
        return pd.DataFrame(body, columns=header)

    @property
    def is_workbench(self):
        return self.is_widget and self.text.startswith("Workbench(")

    def is_result(self, *phrases):
        return "<table" in self.html and all(phrase in self.text for phrase in phrases)


def execute(path):
    """What the cells show, less progress bars. A cell that raises or warns fails the test."""
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    client = NotebookClient(notebook, timeout=1200, resources={"metadata": {"path": path.parent}})
    client.coalesce_streams = True
    shown = []
    for cell in client.execute().cells:
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr", output
            if output.output_type == "stream":
                shown.append(Shown(output.text))
            elif output.output_type == "execute_result":
                shown.append(Shown(output.data["text/plain"], output.data.get("text/html", ""), WIDGET in output.data))
    return shown


@pytest.fixture
def notebook(tmp_path):
    """Runs the notebook of this name in a copy of the repository's folders."""
    for folder in ("data", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return lambda name: execute(tmp_path / "notebooks" / f"{name}.ipynb")


@pytest.fixture
def scripted(server, monkeypatch):
    """A model that gives the labels, but for one sample's guests, and for times until it is told of the 24-hour clock."""
    suites = [Suite.load(ROOT / "data" / name) for name in ("tables", "knowledge-base")]
    labels = {sample.last_words: sample.expect for suite in suites for sample in suite.samples}

    def script(seen):
        if not labels.get(seen.said):
            return "Could you tell me more?"
        [(tool, arguments)] = labels[seen.said]
        if tool == "book_table" and "24-hour" not in seen.description("time"):
            hour, minute = arguments["time"].split(":")
            arguments = arguments | {"time": f"{int(hour) % 12 or 12}:{minute} {'am' if int(hour) < 12 else 'pm'}"}
        return [(tool, arguments | {"guests": 2} if seen.said == MISREAD else arguments)]

    monkeypatch.setenv("PARAMLAB_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = script
    return server


def rows(table, *columns):
    return set(table[list(columns)].itertuples(index=False, name=None))


def test_every_notebook_has_a_test():
    names = {path.stem.replace("-", "_") for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert {f"test_{name}" for name in names} <= globals().keys()


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_committed_as_an_essay(path):
    """With outputs from the local model, a picture for each widget, and nothing of the computer that ran it."""
    text, cells = path.read_text(), [each for each in nbformat.read(path, 4).cells if each.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), "run `make notebooks`"
    assert "granite" in text and not re.search(r"jupyter\.widget|\"stderr\"|/(tmp|home|root|Users)/", text)
    assert all("image/png" in cell.outputs[-1].data for cell in cells if cell.source.startswith("Workbench("))


@needs_local_model
def test_01_quickstart(notebook, tmp_path):
    suite, descriptions, first, misses, second, comparison, accuracy, report, workbench = notebook("01-quickstart")
    assert "search_flights; 62 samples" in suite.text
    assert descriptions.value["search_flights.origin"] == "Origin"
    assert first.is_result("(right tool)", "(whole call)", *descriptions.value, "0 of 30 replies came from the cache")
    assert misses.table.expected.str.fullmatch("[A-Z]{3}").sum() > 5  # the labels want airport codes
    assert second.is_result("Ship iso", "% ▲", "30 of 60 replies came from the cache")
    better = comparison.table.query("verdict == 'better'")
    assert len(better) and (better.fixed.astype(int) > better.broken.astype(int)).all()
    assert list(accuracy.table.columns) == ["variant", "baseline", "iso"]
    assert "report.html" in report.text and "Ship iso" in (tmp_path / "out/quickstart/report.html").read_text()
    assert Run.load(tmp_path / "out/quickstart").errors == 0
    assert workbench.is_workbench


def test_02_design_a_schema(notebook, scripted):
    findings, schema, result, workbench = notebook("02-design-a-schema")
    assert {"find_orders.since", "find_orders.status"} <= set(findings.table.path)
    assert all(findings.table.rule) and all(findings.table.message)
    assert schema.value["if"]["properties"] == {"by": {"const": "date"}}
    assert schema.value["then"] == {"required": ["since"]}
    assert result.is_result("Keep the baseline", "careful", "find_orders.since") and len(scripted.seen) == 2 * 6
    assert workbench.is_workbench


def test_03_compare_wordings(notebook, scripted):
    variants, result, comparison, figures, diagnosis, suspects, usage = notebook("03-compare-wordings")
    assert list(variants.value) == ["rule", "example"]
    assert result.is_result("Ship rule", RULE, "100% ▲")
    assert {"p", "needed", "note"} <= set(comparison.table)
    assert rows(comparison.table.query("parameter == @TIME"), "variant", "fixed", "broken", "verdict") == {
        ("rule", "32", "0", "better"),
        ("example", "0", "0", "unclear"),
    }
    assert {"when_given", "invented_rate", "when_called"} <= set(figures.table) and len(figures.table) == 3 * 4
    assert ("baseline", TIME, "The right time, in another format") in rows(
        diagnosis.table, "variant", "parameter", "problem"
    )
    assert rows(suspects.table, "sample", "parameter", "expected", "extracted") == {("#31", GUESTS, "4", "2")}
    assert rows(usage.table, "variant", "input_tokens") == {(name, "3200") for name in ("baseline", "rule", "example")}


def test_04_sweep(notebook, scripted):
    result, comparison, winners, suite = notebook("04-sweep")
    assert result.is_result(f"rule's {TIME}") and len(scripted.seen) == 3 * 32  # W calls a sample
    assert rows(comparison.table.query("verdict == 'better'"), "variant", "changed", "parameter") == {
        ("rule", TIME, TIME),
        ("rule", TIME, "(whole call)"),
    }
    assert ("rule", TIME, GUESTS) in rows(comparison.table, "variant", "changed", "parameter")
    assert winners.value == {TIME: RULE}
    assert "swept" in suite.text


def test_05_improve(notebook, scripted, tmp_path):
    found, edits, diff = notebook("05-improve")
    assert found.is_result("Ship improved", "16 held-out samples") and len(scripted.seen) <= 112
    assert "24-hour" in edits.value[TIME]
    assert re.search(r'(?m)^-.*"description": "Time"\}', diff.text) and re.search(r"(?m)^\+.*24-hour", diff.text)
    assert (tmp_path / "data/tables/tools.json").read_text() == (ROOT / "data/tables/tools.json").read_text()


def test_06_share_and_gate(notebook, scripted, tmp_path):
    files, redacted, summary, comparison, failures = notebook("06-share-and-gate")
    assert {"report.html", "run.json", "summary.md", "trials.csv"} <= set(files.value)
    assert "tables-redacted/report.html" in redacted.text
    whole, shared = ((tmp_path / "out" / name / "report.html").read_text() for name in ("tables", "tables-redacted"))
    for private in ("A table for two", "19:00", RULE):
        assert private in whole and private not in shared
    assert TIME in shared
    assert f"| {TIME} | 16 | 0% | 100% ▲ |" in summary.text
    assert (TIME, "1.0", "0.0", "16", "worse") in rows(
        comparison.table, "parameter", "before", "after", "broken", "verdict"
    )
    below_floor, worse = (reason for reason in failures.value if reason.startswith(TIME))
    assert "below 80" in below_floor and "worse than in the older run" in worse
    assert len(scripted.seen) == 2 * 16 + 1  # only the first run, and the gate's call to learn which model answers


@needs_promptl
def test_07_bring_your_own(notebook, scripted):
    dialects, diff, conversation, preview, retrieval, from_sheet, from_log, result = notebook("07-bring-your-own")
    assert [dialect for dialect, _ in dialects.value.values()] == ["cognipeer", "mcp", "latitude", "ago", "example"]
    changed = re.findall(r"(?m)^[+-] .*", diff.text)
    assert changed and not [line for line in changed if '"api"' in line or "https://" in line]
    assert conversation.value[0]["content"].endswith("The user lives in Leeds.")
    assert preview.value["payload"]["title"] == "SEV1: login"
    assert rows(retrieval.table, "variant", "same_documents") == {("baseline", "1.0"), ("sparing", "1.0")}
    assert [sample["expect"] for sample in from_sheet.value] == [
        [{"tool": "book_table", "arguments": {"time": "18:00", "guests": 9}}],
        [],
    ]
    assert (
        from_log.value["proposed"][0]["arguments"] == {"time": "20:00", "guests": 2} and "expect" not in from_log.value
    )
    assert result.is_result(TIME) and re.search(r"\(whole call\) +3 ", result.text)  # the accepted one is scored too


def test_08_from_your_server(notebook, scripted):
    misread_days(scripted)
    before, summary, drafts, found, diff, after = notebook("08-from-your-server")
    assert before.value["book_room.day"] == "" and "of 100 drafts" in summary.text and len(drafts.value) == 5
    assert found.is_result("Ship improved", "model-written")
    assert re.search(r"(?m)^\+.*day: Annotated.*YYYY", diff.text) and "YYYY" in after.value["book_room.day"]


def test_the_starter_notebook_of_an_example(scripted, tmp_path):
    assert main(["new", str(tmp_path / "mine")]) == 0
    suite, first, misses, second, report, workbench = execute(tmp_path / "mine/start.ipynb")
    assert "book_table; 32 samples" in suite.text
    assert first.is_result(TIME) and "19:00" in misses.html
    assert second.is_result("reworded", "32 of 64 replies came from the cache")
    assert "report.html" in report.text and Run.load(tmp_path / "mine/out").record.variants == ["baseline", "reworded"]
    assert workbench.is_workbench


@needs_promptl
def test_the_starter_notebook_of_tools_with_no_samples(scripted, tmp_path):
    assert main(["new", str(tmp_path / "mine"), "--from", str(ROOT / "data/weather/tools.promptl")]) == 0
    suite, *_, workbench = execute(tmp_path / "mine/start.ipynb")
    assert "0 samples" in suite.text and workbench.is_workbench
    trials = Run.load(tmp_path / "mine/out").trials()
    assert rows(trials, "variant", "outcome") == {("baseline", "unlabelled"), ("reworded", "unlabelled")}


@pytest.mark.parametrize("code", ["1 / 0", "import warnings; warnings.warn('Old')"])
def test_a_cell_that_raises_or_warns_is_caught(code, tmp_path):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "a.ipynb")
    with pytest.raises((AssertionError, CellExecutionError), match=r"ZeroDivisionError|UserWarning"):
        execute(tmp_path / "a.ipynb")
