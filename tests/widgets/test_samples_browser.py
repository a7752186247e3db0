"""From a log to labels, in a real JupyterLab."""

import json

from lab import BUSY
from playwright.sync_api import expect
from widget_kit import TOOL, logged

expect.set_options(timeout=30_000)


def test_a_large_log_is_previewed_and_reviewed_by_keyboard(lab, tmp_path):
    said = [{"role": role, "content": f"Turn {n}"} for n, role in enumerate(["user", "assistant"] * 15)]
    long = json.loads(logged("On the roof", day="1", area="roof"))
    long |= {"messages": said + long["messages"], "tools": [{"type": "function", "function": TOOL}]}
    long["metadata"] = {"padding": "x" * 11_000_000}  # more than Jupyter's server takes in one message
    (tmp_path / "calls.log").write_text(f"{json.dumps(long)}\n{{broken\n")
    notebook = lab[1]("samples", "from toolkit import Workbench\nWorkbench()", BUSY)
    notebook.run(0)
    bench, keyboard = notebook.page.locator(".wb"), notebook.page.keyboard

    notebook.tab("Samples")
    notebook.upload("Upload a spreadsheet", tmp_path / "calls.log")
    notebook.see("1 line cannot be taken. The log brings 1 tool")
    expect(notebook.named("Add 16 samples")).to_be_in_viewport()
    keyboard.press("Enter")
    notebook.see("16 drafts left")
    assert notebook.is_in_view(bench.locator(".wb-bubble", has_text="On the roof"))

    notebook.tab("Browse")
    notebook.tab("Review")
    keyboard.press("r")
    notebook.see("Rejected “On the roof”")
    place = notebook.named("Accept").bounding_box()
    with notebook.busy(1):
        notebook.named("Accept").dblclick()
        keyboard.type("aar")  # none of these has seen its draft
    notebook.see("14 drafts left")
    keyboard.press("a")
    notebook.see("13 drafts left")
    assert notebook.is_in_view(bench.locator(".wb-notice").get_by_role("button", name="Undo"))
    assert notebook.named("Accept").bounding_box()["x"] == place["x"]
    keyboard.press("Control+z")
    notebook.see("14 drafts left")

    notebook.tab("Coverage")
    bench.evaluate("node => node.style.width = '600px'")
    assert bench.evaluate("node => node.scrollWidth <= node.clientWidth")
    assert notebook.cells == ["code", "code"]
