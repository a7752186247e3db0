"""From a server's code to a new wording in it, in a real JupyterLab."""

import shutil
from pathlib import Path

from lab import BUSY
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def test_tools_are_read_reworded_and_written_back_from_the_keyboard(lab):
    folder, open_notebook = lab
    code = shutil.copy(Path(__file__).parents[2] / "data" / "rooms_server.py", folder / "server.py")
    notebook = open_notebook("source", "from toolkit import Workbench\nWorkbench()", BUSY)
    keyboard, workbench = notebook.page.keyboard, notebook.page.locator(".wb")
    notebook.run(0)
    notebook.field("Path").fill("server.py")
    keyboard.press("Enter")
    expect(workbench.locator(".wb-reading")).to_be_focused()
    keyboard.press("Tab")
    keyboard.press("Enter")
    notebook.see("The suite has the source's 2 tools")

    notebook.tab("Wordings")
    notebook.click("topic")
    notebook.see("book_room.topic")
    notebook.field("Another wording").fill("The subject")
    keyboard.press("Control+Enter")
    notebook.named("Edit").wait_for()
    with notebook.busy(1):
        notebook.click("Edit")
        keyboard.type("Say: ")
    expect(notebook.field("The wording in")).to_be_focused()
    keyboard.press("Escape")
    notebook.field("Another wording").wait_for()

    notebook.click("Into source")
    expect(notebook.field("File or folder")).to_be_focused()
    keyboard.type("server.py\n")
    write = notebook.named("Write 1 file")
    expect(workbench.locator(".wb-agreeing")).to_be_focused()
    assert notebook.is_in_view(write)
    write.dblclick()
    notebook.see("Wrote server.py")
    assert 'description="The subject"' in code.read_text() and notebook.cells == ["code", "code"]

    notebook.tab("Schema")
    notebook.click("Read the source again")
    notebook.see("up to date")
    notebook.tab("Export")
    workbench.evaluate("node => { node.style.width = '600px' }")
    assert workbench.evaluate("node => node.scrollWidth <= node.clientWidth")
