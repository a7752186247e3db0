"""What holds on every page, in a real JupyterLab: keys, focus, clicks, notices and unsaved edits."""

from lab import BUSY
from playwright.sync_api import expect
from widget_kit import bookings, logged

from toolkit import Suite

expect.set_options(timeout=30_000)


def opened(lab, name, suite=None, *cells):
    folder, open_notebook = lab
    (suite or bookings()).save(folder / name)
    notebook = open_notebook(name, f"from toolkit import Workbench\nbench = Workbench({name!r})\nbench", BUSY, *cells)
    notebook.run(0).locator(".wb").wait_for()
    return notebook


def test_no_key_reaches_jupyterlab(lab, tmp_path):
    (tmp_path / "log.jsonl").write_text("\n".join(logged(f"On June {n}", day=f"June {n}") for n in range(1, 4)))
    notebook = opened(lab, "keys", bookings().add_samples(tmp_path / "log.jsonl"))
    keyboard = notebook.page.keyboard
    with notebook.busy(1):
        notebook.click("+ Parameter")
        keyboard.type("address")
    expect(notebook.field("Name")).to_have_value("address")
    keyboard.press("Enter")
    notebook.see("book.address")

    notebook.tab("Samples")
    notebook.tab("Review")
    with notebook.busy(1):  # letters straight after C are no further commands
        notebook.click("Correct")
        keyboard.type("as")
    notebook.field("The model should").focus()
    keyboard.press("m")
    keyboard.press("Escape")
    notebook.see("3 drafts left")
    for left in ("2 drafts left", "1 draft left", "Nothing to review"):
        keyboard.press("a")
        notebook.see(left)
    keyboard.type("abddmxr")
    keyboard.press("Escape")
    keyboard.type("abddmxr")
    keyboard.press("Control+z")
    notebook.see("1 draft left")
    keyboard.press("Control+s")
    notebook.named("Saved").wait_for()
    assert notebook.cells == ["code", "code"]
    assert sum(each.is_draft for each in Suite.load(notebook.folder / "keys").samples) == 1


def test_a_click_lands_once_and_its_notice_is_in_view_with_undo(lab):
    notebook = opened(lab, "clicks")
    workbench = notebook.page.locator(".wb")
    notebook.click("guests")
    expect(notebook.field("Name")).to_have_value("guests")
    with notebook.busy(1):
        notebook.click("Remove")
        notebook.click("Remove")
    notebook.see("Removed the parameter book.guests.")

    notebook.tab("Samples")
    notebook.page.set_viewport_size({"width": 1366, "height": 520})  # the list is now longer than the window
    workbench.get_by_role("button", name="Delete").nth(1).dblclick(delay=120)
    notebook.see("Removed the sample “A table on May 2”.")
    notebook.see("19 samples")
    undo = workbench.get_by_role("status").get_by_role("button", name="Undo")
    assert notebook.is_in_view(undo)
    workbench.get_by_role("button", name="Next").scroll_into_view_if_needed()
    assert notebook.is_in_view(workbench.get_by_role("button", name="Save", exact=True))
    undo.click()
    notebook.see("20 samples")

    workbench.get_by_role("button", name="Edit", exact=True).last.click()
    notebook.see("Save sample")
    focused = workbench.locator(":focus")
    assert focused.get_attribute("name") and notebook.is_in_view(focused)


def test_save_straight_after_typing_saves_it(lab):
    notebook = opened(lab, "quick")
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    with notebook.busy(1):
        notebook.field("Pattern").press_sequentially("^20")
        notebook.click("Save")
    expect(notebook.page.locator(".wb").get_by_role("button", name="Undo")).to_be_enabled()
    notebook.named("Saved").wait_for()
    assert Suite.load(notebook.folder / "quick").tools[0].paths["book.day"].raw["pattern"] == "^20"


def test_unsaved_edits_survive_the_cell_and_the_kernel(lab):
    notebook = opened(lab, "kept")
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    notebook.field("Pattern").fill("^x")
    notebook.page.keyboard.press("Enter")
    notebook.click("20 problems")
    notebook.see("No run can start")
    notebook.run(0)
    notebook.click("Restore them")
    notebook.see("20 problems")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel().then(() => {})")
    notebook.run(0)
    notebook.click("Restore them")
    notebook.click("day")
    expect(notebook.field("Pattern")).to_have_value("^x")
