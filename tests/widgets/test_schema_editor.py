"""The tree, and the pages beside it."""

import json

import pytest
from widget_kit import TOOL, bookings, button, click, field, fill, schema, send, text, wait

from toolkit import Suite, Workbench
from toolkit.widgets import SchemaEditor


@pytest.fixture
def editor():
    editor = SchemaEditor(bookings(3))
    click(editor, "day")
    return editor


def test_nested_parameters_are_added_moved_and_removed(editor):
    click(editor, "+ Parameter")
    fill(editor, "Name", "dishes")
    fill(editor, "Type", "array")
    fill(editor, "Of", "object")
    click(editor, "+ Parameter")
    fill(editor, "Name", "title")
    fill(editor, "Required", True)
    items = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert schema(editor, "book.dishes") == {"type": "array", "items": items}
    click(editor, "dishes")
    click(editor, "↑")
    assert list(editor.value.tools[0].root.children) == ["day", "guests", "dishes", "area"]
    click(editor, "Remove")
    assert editor.value.tools[0].parameters == TOOL["parameters"]


def test_tools_come_in_one_dialect_and_leave_in_another():
    bench = Workbench()
    fill(bench, "Paste your tools", "Dear Sir")
    click(bench, "Add these tools")
    assert "holds no tools" in text(bench)
    fill(bench, "Paste your tools", json.dumps([{"type": "function", "function": TOOL}]))
    click(bench, "Add these tools")
    assert [tool.name for tool in bench.value.tools] == ["book"] and field(bench, "Name").value == "book"
    click(bench, "Import")
    assert not field(bench, "Paste your tools").value  # it might have held a key
    click(bench, "Export")
    fill(bench, "Format", "anthropic")
    assert "input_schema" in text(bench)


def test_the_system_prompt_is_a_setting(editor):
    click(editor, "System prompt")
    fill(editor, "For every sample that has no system prompt of its own", "Be brief.")
    assert editor.value.settings == {"system": "Be brief."}


def test_tools_are_added_moved_and_removed_down_to_the_last(editor):
    click(editor, "+ Tool")
    click(editor, "↑")
    assert list(editor.value.tools_by_name) == ["new_tool", "book"]
    click(editor, "Remove")
    click(editor, "Remove")
    assert list(editor.value.tools_by_name) == ["book"] and "at least one tool" in text(editor)


@pytest.mark.parametrize("label", ["Remove", "↑", "↓", "+ Parameter"])
def test_a_late_click_does_not_land_on_the_next_selection(editor, label):
    click(editor, "+ Parameter")
    click(editor, "guests")
    late, before = button(editor, label), editor.value
    click(editor, "area")
    send(editor, late)
    assert editor.value is before and "book.guests" in late.get("aria-label", "book.guests")


def test_an_arrow_counts_each_time_until_the_end(editor):
    down = button(editor, "↓")
    for _ in range(3):
        send(editor, down)
    assert list(editor.value.tools[0].root.children) == ["guests", "area", "day"]


def test_lint_counts_every_tool_and_leads_to_each_finding():
    date = {"type": "object", "properties": {"date": {"type": "string", "description": "When it is."}}}
    tools = [{"name": f"tool_{n}", "parameters": date | {"required": ["date"]}} for n in range(7)]
    editor = SchemaEditor(Suite(tools))
    wait()
    assert editor.markup.count("wb-dot wb-warn") == 8  # the folded tools too
    click(editor, "Lint")
    assert "Lint21" in text(editor) and "0 errors, 21 warnings, 0 infos" in text(editor)
    click(editor, "Try the fixes as a variant")
    assert len(editor.value.variants["linted"].edits) == 7
    click(editor, "tool_1.date")
    click(editor, "Fix")
    assert "YYYY" in field(editor, "Description").value and "Lint20" in text(editor)
