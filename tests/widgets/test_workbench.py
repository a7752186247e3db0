"""The panels together, and saving from their toolbar."""

import json

import ipywidgets as w
import pytest
from widget_kit import TOOL, bookings, buttons, click, field, fill, schema, text, wait

from toolkit import ParamlabError, Suite, Workbench
from toolkit.widgets import Playground, Results, RunPanel, Samples, SchemaEditor, Wordings, diffs


def test_a_wording_is_added_and_adopted():
    wordings = Wordings(bookings(3))
    click(wordings, "day")
    fill(wordings, "Another wording", "Day as YYYY-MM-DD")
    click(wordings, "Add wording")
    assert wordings.value.variants["wording 1"].written() == {"book.day": "Day as YYYY-MM-DD"}
    assert "<ins>" in wordings.markup
    click(wordings, "Adopt")
    assert schema(wordings, "book.day")["description"] == "Day as YYYY-MM-DD" and not wordings.value.variants


def test_the_number_of_widgets_stays_flat():
    bench = Workbench(bookings())
    others = ["Wordings", "Samples", "Results", "Playground"]
    before = len(w.widgets.widget._instances)
    for number in range(100):
        click(bench, "Schema")
        click(bench, "Remove" if number % 2 else "+ Parameter")
        fill(bench, "Description", f"Edit {number}")
        click(bench, others[number % 4])
    assert len(bench.state.past) == 200
    assert len(w.widgets.widget._instances) == before


@pytest.mark.parametrize("panel", [SchemaEditor, Wordings, Playground, Samples, RunPanel, Results])
def test_a_panel_alone_can_share_a_workbench(panel):
    bench = Workbench(bookings(3), "some-model")
    alone = panel(bench)
    bench.value = bookings(5)
    wait()
    assert "5 samples" in text(alone) and "went wrong" not in text(alone)
    click(alone, "Undo")
    wait()
    assert len(bench.value.samples) == 3


def test_a_value_that_is_no_suite_is_refused():
    bench = Workbench(suite := bookings(1))
    with pytest.raises(TypeError, match="is a Suite"):
        bench.value = "flights"
    assert bench.value is suite


def test_a_file_that_changed_on_disk_is_not_overwritten(tmp_path):
    bookings(3).save(tmp_path / "ours")
    bench = Workbench(tmp_path / "ours")
    fill(bench, "Description", "Mine")
    assert "Unsaved edits" in text(bench)
    theirs = json.dumps([TOOL | {"description": "Theirs"}])
    (tmp_path / "ours" / "tools.json").write_text(theirs)
    click(bench, "Save")
    assert "changed on disk" in text(bench) and (tmp_path / "ours" / "tools.json").read_text() == theirs
    fill(bench, "New folder", str(tmp_path / "mine"))
    click(bench, "Save there")
    assert Suite.load(tmp_path / "mine").tools[0].description == "Mine" and not bench.value.unsaved


@pytest.fixture
def bench(tmp_path):
    return Workbench(bookings(3).save(tmp_path / "suite").edit({"day": "Mine"}))


def test_the_status_opens_the_diff(bench):
    click(bench, "Unsaved edits")
    assert "+++ tools.json" in text(bench) and '+ "description": "Mine"' in text(bench)


def test_each_files_diff_is_clipped_by_itself(bench, monkeypatch):
    long = "".join(f"+sample {number}\n" for number in range(diffs.MOST_LINES + 6))
    diff = f"--- samples.jsonl\n+++ samples.jsonl\n@@\n{long}--- variants.yaml\n+++ variants.yaml\n@@\n-iso:\n{long}"
    monkeypatch.setattr(Suite, "diff", lambda _: f"{diff}Not kept: a comment\n")
    click(bench, "Unsaved edits")
    shown = text(bench)
    assert "9 more lines not shown. --- variants.yaml +++ variants.yaml @@ -iso:" in shown
    assert "10 more lines not shown. Not kept: a comment" in shown and f"sample {diffs.MOST_LINES}" not in shown


def test_a_refusal_is_shown_in_place_of_the_diff(bench, monkeypatch):
    def refuse(_):
        raise ParamlabError("AGO cannot hold a pattern.")

    monkeypatch.setattr(Suite, "diff", refuse)
    click(bench, "Unsaved edits")
    assert "AGO cannot hold a pattern." in text(bench) and "Save as plain JSON" in buttons(bench)


def test_an_undo_after_a_reload_is_not_shown_as_saved(bench, tmp_path):
    click(bench, "Save")
    (tmp_path / "suite" / "tools.json").write_text(json.dumps([TOOL | {"description": "Theirs"}]))
    click(bench, "Saved")
    click(bench, "Discard edits and reload")
    assert field(bench, "Description").value == "Theirs" and "Saved" in buttons(bench)
    click(bench, "Undo")
    assert "Unsaved edits" in buttons(bench)
