"""Acting on a result, and keeping it."""

import json
import re
from threading import Event
from time import sleep

import pytest
from server import Raw
from widget_kit import TOOL, bookings, buttons, click, field, fill, literal_model, page, send, tab, text, wait

from toolkit import Model, Run, Suite, Workbench, improve, run, sweep
from toolkit.report import html

ISO = {"day": "Day, as YYYY-MM-DD."}


@pytest.fixture
def model(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.script = literal_model
    return Model("scripted", base_url=server.url)


@pytest.fixture
def bench(model):
    suite = bookings().with_variant("iso", ISO).with_variant("short", {"area": "Where."})
    yield Workbench(run(suite, model, progress=False))
    wait()


def see(bench, words):
    for _ in range(800):
        if words in text(bench):
            return
        sleep(0.01)
    raise AssertionError(text(bench)[-300:])


def test_both_tabs_open_with_the_reports_own_decision(bench):
    for name, below in (("Results", 'data-name="heat"'), ("Run", 'name="Model"')):
        tab(bench, name)
        assert bench.markup.index(html.decision(bench.result.report)) < bench.markup.index(below)


def test_the_win_stays_readable_after_adopting_and_after_running_again(bench):
    win = bench.result
    click(bench, "Adopt iso")
    assert bench.value.wordings["book.day"] == ISO["day"] and list(bench.value.variants) == ["short"]
    assert "Adopted: iso" in text(bench) and "data-outdated" not in bench.large and "Adopt iso" not in buttons(bench)
    tab(bench, "Run")
    click(bench, "Run")
    wait()
    tab(bench, "Results")
    assert "Ship iso" not in text(bench)
    fill(bench, "Result", field(bench, "Result").attributes["options"][1])
    send(bench, page(bench).heat_map, [cell.accuracy for cell in win.report.cells].index(0))
    assert "Ship iso" in text(bench) and "A table on May 1" in text(bench) and "Accept" not in buttons(bench)
    fill(bench, "Folder for the report", "win")
    click(bench, "Save report")
    assert Run.load("win").decision == win.decision != bench.result.decision


def test_what_is_adopted_is_the_wording_that_was_run(bench):
    bench.value = bench.value.with_variant("iso", {"day": "Never run."})
    click(bench, "Adopt iso")
    assert bench.value.wordings["book.day"] == ISO["day"] and "iso" in bench.value.variants
    click(bench, "Undo")
    click(bench, "Adopt into source")
    assert bench.value.variants[bench.state.adopting].written() == {"book.day": ISO["day"]}


def test_accept_says_when_the_run_could_not_be_rescored(bench):
    bench.value = bench.value.edit({"guests": {"rename": "people"}})
    label = [{"tool": "book", "arguments": {"day": "2027-05-20", "people": 3}}]
    last = {"id": "s20", "messages": "A table on May 20", "expect": label}
    bench.value = bench.value.with_samples([*bench.value.samples[:-1], last])
    send(bench, page(bench).heat_map, [cell.accuracy for cell in bench.result.report.cells].index(0))
    click(bench, "Accept")
    assert "could not be rescored" in text(bench) and "from the labels as they were" in text(bench)
    assert "was rescored" not in text(bench)


def test_no_held_out_sample_is_the_decisions_example(bench):
    assert "A table on" in text(bench)
    bench.value = bench.value.with_samples(each.written() | {"tags": ["held-out"]} for each in bench.value.samples)
    assert "Ship iso" in text(bench) and "A table on" not in text(bench)


@pytest.mark.parametrize(
    "opened",
    [
        lambda suite, model: Workbench(run(suite, model, limit=15, progress=False)),
        lambda suite, model: Workbench(sweep(suite, model, progress=False)),
        lambda suite, model: Workbench(improve(suite, model, progress=False).run),
        lambda suite, model: Workbench(suite, model, result=Run.load(run(suite, model).save("out").parent)),
    ],
)
def test_a_run_brings_its_whole_suite_which_saves_to_its_folder(model, opened):
    bench = opened(bookings(30).with_variant("iso", ISO).save("suite"), model)
    assert bench.state.tabs.current == "Results" and bench.state.model is model
    click(bench, "Adopt")
    click(bench, "Save")
    saved = Suite.load("suite")
    assert len(saved.samples) == 30 and "YYYY" in saved.wordings["book.day"]


def test_improve_shows_its_stage_and_overall_count(model, server):
    release = Event()
    server.script = lambda seen: (len(server.seen) <= 15 or release.wait(30)) and literal_model(seen)
    bench = Workbench(bookings(30), model)
    tab(bench, "Run")
    click(bench, "Improve")
    click(bench, "Run")
    see(bench, "Trying wordings (")
    assert int(re.search(r"(\d+) of at most 135 calls in all", text(bench))[1]) >= 15
    release.set()
    wait()


@pytest.mark.parametrize(("status", "said"), [(429, "rate limit"), (503, "being sent again")])
def test_what_holds_a_run_up_shows_in_results_too(model, server, status, said):
    server.script = lambda seen: Raw(status, "Later", {"retry-after": 5})
    bench = Workbench(bookings(2), [model, model.beside("other")])
    tab(bench, "Run")
    click(bench, "Run")
    tab(bench, "Results")
    see(bench, said)
    assert "scripted: The service" in text(bench)
    click(bench, "Stop")
    wait()


@pytest.mark.parametrize("where", ["Results", "Wordings"])
def test_what_was_adopted_can_still_go_into_source(bench, tmp_path, where):
    (file := tmp_path / "tools.json").write_text(json.dumps([TOOL]))
    bench.state.select("book.day")
    tab(bench, where)
    click(bench, "Adopt iso" if where == "Results" else "Adopt")
    adopted = bench.value
    click(bench, "Adopt into source" if where == "Results" else "Into source")
    click(bench, "Show the changes", **{"File or folder": "tools.json"})
    wait()
    click(bench, "Write 1 file")
    assert ISO["day"] in file.read_text() and bench.value is adopted


@pytest.mark.parametrize("edit", [{"rename": "date"}, {"remove": True}])
def test_an_improvement_outlives_an_edit_made_meanwhile(model, server, edit):
    release = Event()
    server.script = lambda seen: release.wait(30) and literal_model(seen)
    bench = Workbench(bookings(40), model)
    tab(bench, "Run")
    tab(bench, "Improve")
    click(bench, "Run")
    bench.value = bench.value.edit({"day": edit})
    release.set()
    wait()
    assert bench.result.decision.action == "ship"
    assert ["book.date" in each.edits for each in bench.value.variants.values()] == [True] * ("rename" in edit)


def test_a_late_click_on_a_notices_undo_spares_a_workers_edit(bench):
    click(bench, "Adopt iso")
    late = [each for each in page(bench).buttons if each["text"] == "Undo"][-1]
    bench.value = edited = bench.value.with_variant("paid for", ISO)
    send(bench, late)
    assert bench.value is edited


def test_an_adopted_wording_keeps_its_own_score(bench):
    bench.state.select("book.day")
    click(bench, "Adopt iso")
    tab(bench, "Wordings")
    assert "100% n = 20 when it was iso" in text(bench)
