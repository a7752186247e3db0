import pytest
from widget_kit import TOOL, bookings, button, buttons, click, day, field, fill, send, text

from toolkit import Model, Suite, run
from toolkit.widgets import Wordings


@pytest.fixture
def wordings():
    edits = {"day": "The day.", "area": "The area.", "guests": {"minimum": 1}}
    panel = Wordings(bookings(3).with_variant("v", edits))
    click(panel, "day")
    return panel


def add(wordings, variant):
    fill(wordings, "Another wording", "New.")
    fill(wordings, "In the variant", variant)
    click(wordings, "Add wording")
    return wordings.value.variants[variant].written()


def test_adding_replaces_no_wording(wordings):
    assert add(wordings, "v")["book.day"] == "The day." and field(wordings, "Another wording").value == "New."
    assert "v already has a wording for book.day" in text(wordings)


def apply(wordings):
    fill(wordings, "The wording in v", "New.")
    click(wordings, "Apply")
    return wordings.value.variants["v"].written()


def test_an_edit_stays_with_its_parameter(wordings):
    click(wordings, "Edit")
    assert field(wordings, "The wording in v").value == "The day."
    late = button(wordings, "Apply")
    click(wordings, "area")
    assert field(wordings, "Another wording").value == "" and "Apply" not in buttons(wordings)
    send(wordings, late)
    assert add(wordings, "v")["book.area"] == "The area."
    click(wordings, "day")
    assert apply(wordings)["book.day"] == "New." and field(wordings, "Another wording").value == ""


def test_cancel_changes_nothing_and_gives_back_what_was_typed(wordings):
    before = wordings.value
    fill(wordings, "Another wording", "Half a")
    click(wordings, "Edit")
    fill(wordings, "The wording in v", "No.")
    click(wordings, "Cancel")
    assert wordings.value is before and field(wordings, "Another wording").value == "Half a"


def test_an_edit_ends_with_its_wording(wordings):
    click(wordings, "Edit")
    click(wordings, "Remove")
    assert "Apply" not in buttons(wordings)


def test_a_card_has_the_wording_whole_and_its_diff_apart(wordings):
    assert '<div class="wb-words">The day.</div>' in wordings.markup and "What changed" in text(wordings)


def test_a_system_prompt_is_worded_scored_and_adopted(server):
    server.script = lambda seen: [("book", {"day": day(seen.said.split()[-1])})]
    panel = Wordings(bookings(3).with_settings(system="Be kind."))
    click(panel, "(system)")
    click(panel, "Start from it")
    assert field(panel, "Another wording").value == "Be kind."
    assert add(panel, "v") == {"(system)": "New."}
    panel.state.run = run(panel.value, Model("scripted", base_url=server.url))
    click(panel, "(system)")
    assert text(panel).count("100% (whole call), n = 3") == 2
    click(panel, "Adopt")
    assert panel.value.settings == {"system": "New."} and not panel.value.variants


@pytest.fixture
def shared():
    panel = Wordings(Suite([TOOL, TOOL | {"name": "move"}]))
    click(panel, "day")
    fill(panel, "Another wording", "Shared.")
    fill(panel, "In the variant", "v")
    fill(panel, "For all 2 tools that have it", True)
    click(panel, "Add wording")
    assert panel.value.variants["v"].written() == {"*.day": "Shared."}
    return panel


@pytest.mark.parametrize(
    ("for_all", "then"), [(True, {"*.day": "New."}), (False, {"*.day": "Shared.", "book.day": "New."})]
)
def test_a_shared_wording_is_edited_for_all_or_for_one(shared, for_all, then):
    click(shared, "Edit")
    fill(shared, "For all 2 tools that have it", for_all)
    assert apply(shared) == then


def test_one_tools_wording_never_overwrites_the_shared_one(shared):
    shared.value = shared.value.with_variant("v", {"*.day": "Shared.", "book.day": "Own."})
    click(shared, "Edit")
    fill(shared, "For all 2 tools that have it", True)
    assert apply(shared)["*.day"] == "Shared." and "already has a wording for *.day" in text(shared)


def test_a_shared_wording_is_removed_from_every_tool(shared):
    click(shared, "Remove from every tool")
    assert not shared.value.variants


def test_a_wording_joins_a_variants_other_edits_of_the_path(wordings):
    click(wordings, "guests")
    assert add(wordings, "v")["book.guests"] == {"minimum": 1, "description": "New."}


@pytest.mark.parametrize(("action", "left"), [("Remove", {}), ("Adopt", {}), (None, "New.")])
def test_the_system_prompt_and_an_edit_of_every_tool_are_kept(action, left):
    edits = {"(system)": "Be brief.", "*.day": "The day."}
    panel = Wordings(bookings(3).with_variant("v", edits))
    click(panel, "day")
    click(panel, action or "Edit")
    if not action:
        apply(panel)
    assert panel.value.variants["v"].written() == edits | {"book.day": left}
