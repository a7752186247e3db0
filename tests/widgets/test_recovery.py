"""Unsaved edits, from one Workbench to the next."""

import pytest
from widget_kit import bookings, buttons, click, text, wait

from toolkit import Suite, Workbench
from toolkit.files.disk import cache_folder


@pytest.fixture
def folder(tmp_path):
    bookings().save(tmp_path / "s")
    return tmp_path / "s"


def edited(given, **edits):
    bench = Workbench(given)
    bench.value = bench.value.edit(edits)
    return bench


def test_a_restored_rename_is_saved_as_one(folder):
    tools = folder / "tools.json"
    tools.write_text(tools.read_text().replace('"x-origin": "crm"', '"x-origin": "crm" /* why */'))
    first = edited(folder, day={"rename": "date"})
    click(first, "Save")
    first.value = first.value.edit({"date": {"rename": "when"}})
    second = Workbench(folder)
    click(second, "Restore them")
    click(second, "Save")
    wait()
    assert "/* why */" in tools.read_text() and "when" in Suite.load(folder).samples[0].expect[0].arguments
    assert "Restore them" not in buttons(second)


def test_nothing_is_offered_after_a_save_or_an_undo(folder):
    for way in ("Undo", "Save"):
        click(edited(folder, day="When"), way)
        assert "Restore them" not in buttons(Workbench(folder))
    assert not list(cache_folder().rglob("*.json"))


def test_new_edits_do_not_replace_those_on_offer(folder):
    edited(folder, day="First")
    wait()
    edited(folder, day="Second")
    bench, found = Workbench(folder), set()
    for _ in range(2):
        click(bench, "Restore them")
        found.add(bench.value.wordings["book.day"])
    assert found == {"First", "Second"}


def test_discarded_edits_come_back_with_redo(folder):
    edited(folder, day="When")
    bench = Workbench(folder)
    click(bench, "Discard them")
    assert bench.value.wordings["book.day"] == "Day"
    click(bench, "Redo")
    assert bench.value.wordings["book.day"] == "When"


def test_restoring_over_changed_files_says_so(folder):
    edited(folder, day="When")
    Suite.load(folder).edit({"guests": "Diners"}).save()
    bench = Workbench(folder)
    click(bench, "Restore them")
    assert "has changed since" in text(bench) and "Diners" in text(bench)


def test_a_suite_with_no_folder_keeps_its_edits_and_its_tools_extras():
    def suite():
        return Suite([{"type": "function", "function": bookings().tools[0].written() | {"strict": True}}])

    edited(suite(), day="When")
    bench = Workbench(suite())
    click(bench, "Restore them")
    assert bench.value.wordings["book.day"] == "When" and bench.value.tools[0].is_strict


def test_a_damaged_copy_can_be_discarded(folder):
    edited(folder, day="When")
    wait()
    [copy] = cache_folder().rglob("*.json")
    copy.write_text("{")
    bench = Workbench(folder)
    click(bench, "Discard them")
    assert not copy.exists()


def test_whatever_an_edit_removes_is_named(folder):
    bench = Workbench(Suite.load(folder).with_variant("v", {"day": "When", "guests": "Diners"}))
    click(bench, "guests")
    click(bench, "Remove")
    assert "Removed the parameter book.guests and v's wording of book.guests. Undo" in text(bench)


def test_undoing_past_a_save_is_an_unsaved_edit_too(folder):
    first = edited(folder, day="When")
    click(first, "Save")
    click(first, "Undo")
    second = Workbench(folder)
    click(second, "Restore them")
    assert second.value.wordings["book.day"] == "Day" and second.value.unsaved


def test_an_offer_ends_when_the_other_workbench_saves(folder):
    first = edited(folder, day="When")
    second = Workbench(folder)
    click(first, "Save")
    wait()
    click(second, "Samples")
    assert "never saved" not in text(second)


def test_copies_go_on_after_a_check_has_crashed(folder, monkeypatch):
    monkeypatch.setattr(Suite, "problems", property(lambda _: 1 / 0))
    bench = Workbench(folder)
    wait()
    bench.value = bench.value.edit({"day": "Kept"})
    wait()
    assert ["Kept" in each.read_text() for each in cache_folder().rglob("*.json")] == [True]


def test_a_blank_workbench_offers_what_was_saved_beside_it(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    edited(folder, day="When")
    wait()
    bench = Workbench()
    click(bench, "Open s")
    click(bench, "Restore them")
    assert bench.value.wordings["book.day"] == "When" and len(bench.value.samples) == 20
