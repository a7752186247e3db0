"""Writing a variant into source from the Workbench."""

import json
import shutil
from pathlib import Path

import pytest
from widget_kit import TOOL, bookings, button, buttons, click, fill, send, text, wait

from toolkit import Suite, Workbench

ROOMS = Path(__file__).parents[2] / "data" / "rooms_server.py"
PLACED = {"book_room.topic": "What it is about."}


@pytest.fixture(scope="module")
def rooms():
    return Suite.from_source(ROOMS)


@pytest.fixture
def code(tmp_path):
    return shutil.copy(ROOMS, tmp_path / "server.py")


def looking(suite, edits, folder, into):
    """At a saved suite that has an unsaved edit."""
    bench = Workbench(suite.with_variant("v", edits).save(folder / "suite"))
    bench.value = bench.value.with_variant("unsaved", {"(system)": "Mine."})
    with bench.state.acting():
        bench.state.adopt_into_source("v")
    fill(bench, "File or folder", str(into))
    click(bench, "Show the changes")
    wait()
    return bench


def test_the_source_is_written_and_unsaved_edits_are_neither_lost_nor_saved(rooms, code, tmp_path):
    bench = looking(rooms, PLACED, tmp_path, code)
    assert "What it is about." in text(bench) and "Mine." not in text(bench) and code.read_text() == ROOMS.read_text()
    click(bench, "Write 1 file")
    assert "What it is about." in code.read_text() and list(Suite.load(tmp_path / "suite").variants) == ["v"]
    assert list(bench.value.variants) == ["unsaved"] and not bench.state.adopting
    click(bench, "Save")
    assert Suite.load(tmp_path / "suite").wordings["book_room.topic"] == "What it is about."


def test_what_has_no_place_stays_in_view(rooms, code, tmp_path):
    bench = looking(rooms, PLACED | {"book_room.day": {"rename": "date"}}, tmp_path, tmp_path)
    click(bench, "Write 1 file")
    assert "1 edit to make yourself" in text(bench) and "Write 1 file" not in buttons(bench)
    assert "v" in bench.value.variants and bench.value.wordings["book_room.topic"] == "What it is about."


def test_a_diff_that_is_out_of_date_is_not_written(rooms, code, tmp_path):
    bench = looking(rooms, PLACED, tmp_path, code)
    write = button(bench, "Write 1 file")
    bench.value = edited = bench.value.edit({"people": "How many."})
    send(bench, write)
    assert code.read_text() == ROOMS.read_text() and bench.value is edited
    click(bench, "Show the changes")
    wait()
    code.write_text("# mine\n")
    click(bench, "Write 1 file")
    assert "changed on disk" in text(bench) and code.read_text() == "# mine\n" and bench.value is edited


def test_a_tools_file_is_written_and_the_suite_stays(tmp_path):
    (file := tmp_path / "tools.json").write_text(json.dumps([TOOL]))
    bench = looking(bookings(2), {"day": "The day."}, tmp_path, file)
    before = bench.value
    click(bench, "Write 1 file")
    assert "The day." in file.read_text() and bench.value is before


@pytest.mark.parametrize(("into", "why"), [("suite/tools.json", "the suite's own file"), ("none.py", "none.py")])
def test_a_wrong_place_is_refused(tmp_path, into, why):
    bench = looking(bookings(2), {"day": "The day."}, tmp_path, tmp_path / into)
    assert why in text(bench) and "Show the changesEnter" in buttons(bench)


def test_selecting_a_parameter_elsewhere_brings_its_wordings_back(tmp_path):
    bench = looking(bookings(2), {"day": "The day."}, tmp_path, "")
    for label in ("Schema", "day", "Wordings"):
        click(bench, label)
    assert "Add wording" in buttons(bench)
