"""From a chat with a lookup to a sample, by keyboard, in a real JupyterLab."""

from lab import BUSY
from playwright.sync_api import expect
from widget_kit import bookings

from toolkit import Suite

expect.set_options(timeout=30_000)


def test_a_chat_with_a_result_becomes_a_sample(lab, server):
    folder, open_notebook = lab
    bookings(1).with_settings(results={"book": "Full"}).save(folder / "chat")
    server.script = lambda seen: [("book", {"day": f"May {len(server.seen)}"})]
    cell = f"from toolkit import *\nWorkbench('chat', Model('scripted', base_url={server.url!r}))"
    notebook = open_notebook("chat", cell, BUSY)
    notebook.run(0).locator(".wb").wait_for()
    keyboard = notebook.page.keyboard
    notebook.tab("Playground")
    with notebook.busy(1):
        notebook.field("Message").press_sequentially("A table for two please")
        keyboard.press("Enter")
    expect(notebook.field("Result")).to_have_value('"Full"')
    expect(notebook.field("Message")).to_have_value("")
    assert server.seen[0].said == "A table for two please"

    notebook.field("Result").fill("Full.")
    keyboard.press("Shift+Enter")
    keyboard.type("Try May 2.")
    keyboard.press("Enter")
    notebook.see('"May 2"')
    assert server.seen[1].body["messages"][-1]["content"] == "Full.\nTry May 2."

    for name in ("What the user says", "Result", "The model should", "day"):
        notebook.click("Turn into a sample")
        expect(notebook.field("day")).to_be_focused()
        notebook.field(name).press("Escape")
    notebook.click("Turn into a sample")
    expect(notebook.field("day")).to_be_focused()
    with notebook.busy(1):
        notebook.click("+ User turn")
        keyboard.type("Yes")
    expect(notebook.page.locator(".wb textarea:focus")).to_have_value("Yes")
    keyboard.press("Enter")
    notebook.see("2 samples")
    keyboard.press("Control+s")
    notebook.named("Saved").wait_for()
    sample = Suite.load(folder / "chat").samples[1]
    assert [each["role"] for each in sample.messages] == ["user", "assistant", "tool", "user"]
    assert (sample.last_words, sample.expect[0].arguments) == ("Yes", {"day": "May 2"})
    assert notebook.cells == ["code", "code"]
