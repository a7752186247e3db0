"""The form for a tool or parameter."""

import pytest
from widget_kit import TOOL, bookings, button, buttons, click, field, fields, fill, schema, send, text

from toolkit import Workbench
from toolkit.widgets import SchemaEditor, schema_editor, schema_form, schema_lint


@pytest.fixture
def editor():
    editor = SchemaEditor(bookings(3))
    click(editor, "day")
    return editor


def test_typing_is_one_undo_step_and_keeps_unknown_keywords(editor):
    seen = []
    editor.observe(lambda change: seen.append(change.new), "value")
    for typed in ("T", "Th", "The day"):
        fill(editor, "Description", typed)
    assert schema(editor, "book.day") == {"type": "string", "description": "The day", "x-origin": "crm"}
    assert len(seen) == 3 and seen[-1] is editor.value
    click(editor, "Undo")
    assert field(editor, "Description").value == "Day" and "Undo" not in buttons(editor)
    click(editor, "Redo")
    assert field(editor, "Description").value == "The day"


def test_a_lint_fix_takes_one_click(editor):
    fill(editor, "Name", "date")
    click(editor, "Fix")
    assert "YYYY-MM-DD" in field(editor, "Description").value
    assert "Fix" not in text(editor)


def test_a_rename_reaches_the_samples(editor):
    fill(editor, "Name", "date")
    assert editor.value.samples[0].expect[0].arguments == {"date": "2027-05-01"}
    assert editor.state.path == "book.date"
    fill(editor, "Name", "guests")
    assert "same name" in text(editor)


def test_constraints_are_typed_by_the_schema(editor):
    click(editor, "guests")
    for label, typed in {"Minimum": "1", "Allowed values": "1, 2, 4", "Default": "4", "Maximum": "many"}.items():
        fill(editor, label, typed)
    assert "'many' is not a number" in text(editor)
    expected = {
        "type": "integer",
        "description": "How many people come.",
        "default": 4,
        "minimum": 1,
        "enum": [1, 2, 4],
    }
    assert schema(editor, "book.guests") == expected
    fill(editor, "Type", "string")
    assert schema(editor, "book.guests") == {"type": "string", "description": "How many people come."}


def test_a_condition_becomes_if_then(editor):
    click(editor, "guests")
    fill(editor, "Required only when", "area")
    fill(editor, "is one of", "terrace")
    assert editor.value.tools[0].parameters["if"]["properties"] == {"area": {"const": "terrace"}}
    fill(editor, "Required only when", "")
    assert editor.value.tools[0].parameters == TOOL["parameters"]


def test_a_keystroke_refreshes_and_lints_once(monkeypatch):
    calls = []
    draw, lint = schema_editor.SchemaPage.draw, schema_lint.lint_tool
    monkeypatch.setattr(schema_editor.SchemaPage, "draw", lambda page: calls.append("refresh") or draw(page))
    monkeypatch.setattr(schema_lint, "lint_tool", lambda *given: calls.append("lint") or lint(*given))
    bench = Workbench(bookings(3))
    click(bench, "day")
    calls.clear()
    fill(bench, "Description", "Days")
    assert sorted(calls) == ["lint", "refresh"]
    calls.clear()
    click(bench, "guests")
    assert calls == ["refresh"]


def test_typing_that_arrives_after_a_click_goes_to_the_parameter_that_was_on_screen(editor):
    on_screen = field(editor, "Description")
    click(editor, "guests")
    on_screen.value = "Which day"
    assert schema(editor, "book.day")["description"] == "Which day"
    assert field(editor, "Description").value == "How many people come."


def test_a_fix_that_arrives_after_a_click_goes_to_its_own_parameter(editor):
    fill(editor, "Name", "date")
    fix = button(editor, "Fix")
    click(editor, "guests")
    send(editor, fix)
    assert "YYYY-MM-DD" in schema(editor, "book.date")["description"]
    assert schema(editor, "book.guests") == TOOL["parameters"]["properties"]["guests"]


def test_typing_that_arrives_after_a_rename_follows_it(editor):
    on_screen = field(editor, "Description")
    fill(editor, "Name", "date")
    on_screen.value = "Which day"
    assert schema(editor, "book.date")["description"] == "Which day"


def test_only_the_fields_of_a_type_are_shown(editor):
    labels = ["Type", "Of", "Pattern", "Minimum", "Min items", "No repeats", "No other properties"]

    def shown():
        return [label for label in labels if fields(editor, label)]

    assert shown() == ["Type", "Pattern"]
    fill(editor, "Type", "array")
    assert shown() == ["Type", "Of", "Pattern", "Min items", "No repeats"]
    click(editor, "book")
    assert shown() == ["No other properties"]


def test_a_lists_constraints_go_to_its_elements_or_to_itself(editor):
    for label, typed in {"Type": "array", "Min length": "2", "Min items": "1", "No repeats": True}.items():
        fill(editor, label, typed)
    about = {"description": "Day", "x-origin": "crm"}
    items = {"type": "string", "minLength": 2}
    assert schema(editor, "book.day") == {"type": "array", **about, "items": items, "minItems": 1, "uniqueItems": True}
    fill(editor, "Type", "string")
    assert schema(editor, "book.day") == {"type": "string", **about}


def test_a_new_keyword_is_one_row(editor, monkeypatch):
    row = ("contentEncoding", "Encoding", schema_form.STRING, str)
    monkeypatch.setattr(schema_form, "KEYWORDS", [*schema_form.KEYWORDS, row])
    click(editor, "day")
    fill(editor, "Encoding", "base64")
    assert schema(editor, "book.day")["contentEncoding"] == "base64" and "contentEncoding" not in text(editor)
    fill(editor, "Type", "integer")
    assert "contentEncoding" not in schema(editor, "book.day") and not fields(editor, "Encoding")


def test_clearing_the_values_clears_the_condition(editor):
    click(editor, "guests")
    fill(editor, "Required only when", "area")
    fill(editor, "is one of", "roof")
    assert 'when area is "roof", which area cannot be' in text(editor)
    fill(editor, "is one of", "")
    assert editor.value.tools[0].parameters == TOOL["parameters"]
    fill(editor, "is one of", "terrace")
    assert "if" in editor.value.tools[0].parameters and "cannot be" not in text(editor)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ('"New York, NY"', ["New York, NY"]),
        ('Boston, "New York, NY" , "a; \\"b\\""', ["Boston", "New York, NY", 'a; "b"']),
        ("New York, NY; Boston, MA", ["New York, NY", "Boston, MA"]),
        ('5" disk, 8" disk', ['5" disk', '8" disk']),
        ('["\\"x\\"", "y"]', ['"x"', "y"]),
    ],
)
def test_allowed_values_may_hold_commas_and_read_back(editor, typed, values):
    for each in (typed, None):
        fill(editor, "Allowed values", each or field(editor, "Allowed values").value)
        assert schema(editor, "book.day")["enum"] == values


@pytest.mark.parametrize(
    ("label", "typed", "why"),
    [("Min length", "-2.5", "no count"), ("Max length", "-1", "no count"), ("Allowed values", '"a, b', "quoted value")],
)
def test_nonsense_is_refused(editor, label, typed, why):
    before = editor.value
    fill(editor, label, typed)
    assert editor.value is before and why in text(editor)


def test_a_tool_has_a_canned_result(editor):
    label = schema_form.RESULT.label
    click(editor, "book")
    for typed, result in {'[{"id": 7}]': [{"id": 7}], '{"id": ': [{"id": 7}], "Done.": "Done.", '"7"': "7"}.items():
        fill(editor, label, typed)
        assert editor.value.settings == {"results": {"book": result}}
    fill(editor, "Name", "reserve")
    assert field(editor, label).value == '"7"'
    fill(editor, label, " ")
    assert editor.value.settings == {}
