"""Running in a real JupyterLab: from a cell, and from the Workbench through to adopting the winner."""

import json
from threading import Event

from lab import BUSY
from playwright.sync_api import expect
from server import Raw
from widget_kit import bookings, literal_model

expect.set_options(timeout=30_000)


def test_a_cells_run_leaves_no_bar_and_the_workbench_goes_on_from_it(lab, server):
    folder, open_notebook = lab
    suite = bookings().with_variant("iso", {"day": "Day, as YYYY-MM-DD."})
    for number in range(4):
        suite = suite.with_variant(f"another wording {number}", {"day": f"Day {number}"})
    suite.save(folder / "running")
    lifted = Event()
    server.script = lambda seen: literal_model(seen) if lifted.is_set() else Raw(503, "Later", {"retry-after": 3})
    notebook = open_notebook(
        "running",
        "from toolkit import Model, Suite, Workbench, run\n"
        f"result = run(Suite.load('running'), Model('one', base_url='{server.url}'))",
        BUSY,
        "Workbench(result)",
        width=1280,
    )
    page, keyboard = notebook.page, notebook.page.keyboard
    expect(notebook.run(0, wait=False)).to_contain_text("being sent again")
    lifted.set()
    notebook.run(2).locator(".wb").wait_for()
    left = page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(0).toJSON().outputs")
    assert [each["data"] for each in left] == [{"text/plain": ""}], json.dumps(left)

    page.locator("tr:visible", has_text="book.day").locator("[data-cell]").first.press("Enter")
    notebook.named("Accept").wait_for()
    assert page.locator(".wb-misses").bounding_box()["width"] > 420 and notebook.is_in_view(notebook.named("Accept"))

    notebook.tab("Run")
    notebook.click("Adopt iso")
    notebook.see("Adopted: iso")
    with notebook.busy(1):
        notebook.click("+ Model")
        keyboard.type("two")
    expect(page.locator('.wb [name="Model"]').last).to_have_value("two")
    keyboard.press("Enter")
    release = Event()
    server.script = lambda seen: release.wait(60) and literal_model(seen)
    notebook.named("Run").dblclick(delay=150)
    notebook.see("Waiting for two")
    release.set()
    notebook.see("need 0 new calls")
    assert notebook.is_in_view(page.locator(".wb .decision h2"))
    assert page.locator(".wb table.heat").count() == 2 and "stopped" not in page.locator(".wb").inner_text()
    notebook.tab("Results")
    notebook.field("Result").select_option(index=1)
    notebook.see("Adopted: iso")
