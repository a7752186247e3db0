"""The Workbench in a real JupyterLab."""

import json
import re
from threading import Event

from lab import BUSY
from playwright.sync_api import expect
from widget_kit import TOOL, bookings, day, literal_model, logged

from toolkit import Suite

expect.set_options(timeout=30_000)


def test_edit_run_stop_inspect_save_and_reload(lab, server):
    folder, open_notebook = lab
    bookings().save(folder / "bookings")
    release = Event()
    server.script = lambda seen: (len(server.seen) <= 5 or release.wait(120)) and literal_model(seen)
    notebook = open_notebook(
        "editing",
        "from toolkit import Model, Workbench\n"
        f"bench = Workbench('bookings', Model('scripted', base_url='{server.url}', concurrency=1))\nbench",
        "print('running:', bench.state.running)",
    )
    notebook.run(0)
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    notebook.field("Description").clear()
    notebook.field("Description").press_sequentially("The <b>day</b> of the meal")  # no keystroke may be eaten
    notebook.see("Unsaved edits")
    notebook.field("Description").blur()
    notebook.tab("Wordings")
    notebook.see("The <b>day</b> of the meal")
    notebook.field("Another wording").fill("The day of the meal, as YYYY-MM-DD")
    notebook.click("Add wording")
    notebook.see("Adopt")

    notebook.tab("Run")
    notebook.see("40 new calls")
    notebook.click("Run")
    notebook.see("5 of 40 replies")
    notebook.see("So far")
    expect(notebook.run(1)).to_contain_text("running: True")  # the kernel is free meanwhile
    notebook.click("Stop")
    notebook.see("awaiting 1 reply")
    notebook.click("Stop")
    notebook.see("It was stopped")
    release.set()
    notebook.see("35 new calls")
    notebook.click("Run")
    notebook.see("Ship wording 1.")

    notebook.page.locator("tr:visible", has_text="book.day").locator("[data-cell]").first.click()
    notebook.see("The right date, in another format")
    notebook.see("A table on May 1")
    assert notebook.is_in_view(notebook.named("Reword"))

    notebook.click("Save")
    expect(notebook.page.locator(".wb-status")).to_have_text("Saved")
    saved = Suite.load(folder / "bookings")
    assert saved.tools[0].description_at("book.day") == "The <b>day</b> of the meal"
    assert list(saved.variants) == ["wording 1"]
    notebook.run(0)
    expect(notebook.field("Name")).to_have_value("book")
    notebook.click("day")
    expect(notebook.field("Description")).to_have_value("The <b>day</b> of the meal")


def test_from_a_pasted_schema_and_a_log_to_a_report(lab, server):
    folder, open_notebook = lab
    server.script = literal_model
    log = [logged(f"A table on May {n}", day=day(n)) for n in range(1, 10)]
    (folder / "log.jsonl").write_text("\n".join([*log, logged("Outside, on May 10", day=day(10), area="outside")]))
    notebook = open_notebook("starting", "from toolkit import Workbench\nWorkbench()")
    page = notebook.page

    def press(key):
        """With no click first: the queue takes the focus by itself."""
        expect(page.locator("[data-focus]:has([data-key='a'])")).to_be_focused()
        page.keyboard.press(key)

    notebook.run(0)
    notebook.field("Paste your tools").fill(json.dumps([{"type": "function", "function": TOOL}]))
    notebook.click("Add these tools")
    notebook.see("guests")

    notebook.tab("Samples")
    notebook.upload("Upload a spreadsheet", folder / "log.jsonl")
    notebook.click("Add 10 samples")
    notebook.see("10 drafts left")
    notebook.see("Outside, on May 10")
    press("c")
    notebook.field("area").fill("terrace")
    page.keyboard.press("Enter")
    notebook.see("9 drafts left")
    press("a")
    notebook.see("8 drafts left")
    press("s")
    notebook.see("A table on May 3")
    assert page.locator(".jp-Cell").count() == 1  # JupyterLab did not take A for "insert a cell"
    notebook.click("Accept all 8")
    notebook.see("Nothing to review")

    notebook.tab("Run")
    notebook.field("Model").fill("another")
    notebook.field("Model").press("Enter")
    expect(notebook.field("Address")).not_to_have_value("")
    notebook.field("Address").fill(server.url)
    notebook.field("Address").press("Enter")
    expect(notebook.field("Key").locator("option:checked")).to_have_text("No key")
    notebook.click("Test connection")
    notebook.see("another answered")
    notebook.click("Run")
    expect(page.locator(".wb .decision h2")).to_be_visible()
    expect(page.locator(".wb-heat")).to_contain_text("book.day")

    notebook.tab("Results")
    with page.expect_download() as download:
        notebook.click("Download")
    assert "A table on May 3" in download.value.path().read_text()
    notebook.click("Not saved yet")
    notebook.field("New folder").fill("from-log")
    notebook.click("Save there")
    notebook.see("Open it again")
    sources = [sample.source for sample in Suite.load(folder / "from-log").samples]
    assert sources == [*["log, accepted"] * 9, "log, corrected"]


def test_typing_while_the_kernel_is_busy_stays_with_its_parameter(lab):
    folder, open_notebook = lab
    bookings().save(folder / "busy")
    notebook = open_notebook(
        "busy",
        "from toolkit import Workbench\nWorkbench('busy')",
        BUSY,
    )
    notebook.run(0)
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    expect(notebook.run(1, wait=False)).to_contain_text("waiting")
    notebook.field("Description").fill("W")
    notebook.field("Description").press_sequentially("hich day")
    notebook.click("guests")
    (folder / "go").touch()
    expect(notebook.field("Name")).to_have_value("guests")
    notebook.click("day")
    expect(notebook.field("Description")).to_have_value("Which day")


def test_the_keyboard_alone_edits_a_parameter_while_the_answers_are_late(lab):
    folder, open_notebook = lab
    bookings().save(folder / "keys")
    notebook = open_notebook(
        "keys",
        "import time\nfrom toolkit import Workbench\nbench = Workbench('keys')\n"
        "bench.state.followers.append(lambda: time.sleep(0.05))\nbench",
        "print(bench.value.tools[0].paths['book.date'].raw)",
    )
    keyboard = notebook.page.keyboard
    notebook.run(0)
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    notebook.field("Name").fill("date")
    for key in ("Tab", "Tab", "Tab", "End"):  # past Type and Required
        keyboard.press(key)
    keyboard.type(" of the meal", delay=20)
    notebook.field("Min length").press_sequentially("1.x", delay=150)  # the answers arrive meanwhile
    keyboard.press("Enter")
    notebook.see("'1.x' is not a number")
    expect(notebook.field("Min length")).to_have_value("1.x")
    notebook.field("Min length").fill("10")
    notebook.tab("JSON")
    expect(notebook.field("JSON")).to_have_value(re.compile('"minLength": 10'))
    notebook.field("JSON").evaluate(
        "box => { box.focus(); box.selectionEnd = box.selectionStart = box.value.indexOf('crm') }"
    )
    keyboard.type('shop", "title": "', delay=60)
    notebook.tab("Form")
    expect(notebook.run(1)).to_contain_text(
        "'description': 'Day of the meal', 'x-origin': 'shop', 'title': 'crm', 'minLength': 10"
    )


def test_the_page_is_drawn_around_a_field_that_is_half_typed(lab):
    folder, open_notebook = lab
    bookings().save(folder / "half")
    notebook = open_notebook(
        "half",
        "from toolkit import Workbench\nbench = Workbench('half')\nbench",
        "import os, time\nprint('waiting')\nwhile not os.path.exists('typed'): time.sleep(0.05)\n"
        "bench.value = bench.value.with_variant('short', {'book.day': 'Day'})",
    )
    notebook.run(0)
    notebook.click("day")
    expect(notebook.field("Name")).to_have_value("day")
    expect(notebook.run(1, wait=False)).to_contain_text("waiting")
    notebook.field("Pattern").press_sequentially("^20")
    (folder / "typed").touch()
    notebook.see("Unsaved edits")
    notebook.page.keyboard.type("27\n")
    notebook.tab("JSON")
    expect(notebook.field("JSON")).to_have_value(re.compile(r'"pattern": "\^2027"'))
