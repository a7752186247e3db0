"""Using the widgets as a browser would, with no kernel."""

import json
from datetime import datetime
from html.parser import HTMLParser

import ipywidgets as w

from toolkit import Suite
from toolkit.widgets.view import View

TOOL = {
    "name": "book",
    "description": "Book a table at a restaurant. Call this when the user wants one.",
    "parameters": {
        "type": "object",
        "properties": {
            "day": {"type": "string", "description": "Day", "x-origin": "crm"},
            "guests": {"type": "integer", "description": "How many people come.", "default": 2},
            "area": {"type": "string", "description": "Where they sit.", "enum": ["inside", "terrace"]},
        },
        "required": ["day"],
    },
}


def bookings(size=20):
    samples = [
        {"id": f"s{n}", "messages": f"A table on May {n}", "expect": [{"tool": "book", "arguments": {"day": day(n)}}]}
        for n in range(1, size + 1)
    ]
    return Suite([TOOL], samples, name="bookings")


def day(number):
    return f"2027-05-{int(number):02}"


def literal_model(seen):
    """It writes a day as the user did, unless the description says how."""
    number = seen.said.split()[-1]
    if not number.isdigit():
        return "Which day?"
    return [("book", {"day": day(number) if "YYYY" in seen.description("day") else f"May {number}"})]


def logged(text, **arguments):
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": json.dumps(arguments)}}
    return json.dumps({"messages": [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": [call]}]})


class Page(HTMLParser):
    """A view's text, tags, clickable elements and fields."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.tags, self.clickable, self.fields = "", set(), [], {}
        self._open, self._field = None, None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        if tag == "button" and "disabled" not in attributes:
            self._open = attributes | {"text": ""}
            self.clickable.append(self._open)
        if tag in ("select", "textarea"):
            self._field = tag, attributes["name"]
            self.fields[attributes["name"]] = ""
        elif tag == "option" and "selected" in attributes:
            self.fields[self._field[1]] = attributes["value"]
        elif tag == "input" and (attributes.get("type") != "checkbox" or "checked" in attributes):
            self.fields[attributes["name"]] = attributes.get("value", "on")

    def handle_endtag(self, tag):
        self.text += " "
        self._open = None if tag == "button" else self._open
        self._field = None if tag in ("select", "textarea") else self._field

    def handle_data(self, data):
        self.text += data
        if self._open:
            self._open["text"] += data
        if self._field and self._field[0] == "textarea":
            self.fields[self._field[1]] += data


def visible(widget):
    if widget.layout.display != "none":
        yield widget
        for child in getattr(widget, "children", ()):
            yield from visible(child)


def pages(widget):
    return [(view, Page(view.html)) for view in visible(widget) if isinstance(view, View)]


def text(widget):
    return " ".join(" ".join(page.text for _, page in pages(widget)).split())


def send(view, do, value="", **typed):
    view._handle_custom_msg({"do": do, "value": str(value), "fields": Page(view.html).fields | typed}, [])


def click(widget, label, **typed):
    """Press the first button in view whose text starts so, with `typed` in its form's fields."""
    for button in visible(widget):
        if isinstance(button, w.Button) and button.description == label and not button.disabled:
            return button.click()
    for view, page in pages(widget):
        for found in (each for each in page.clickable if each["text"].startswith(label)):
            return send(view, found["data-do"], found["data-value"], **typed)
    raise AssertionError(f"no button {label!r} is in view, among: {text(widget)}")


def field(widget, label):
    [control] = [each for each in visible(widget) if getattr(each, "description", None) == label]
    return control


def fill(widget, label, value):
    field(widget, label).value = value


def upload(widget, name, content):
    [control] = [each for each in visible(widget) if isinstance(each, w.FileUpload)]
    control.value = [
        {"name": name, "type": "", "size": 0, "last_modified": datetime.now(), "content": content.encode()}
    ]
