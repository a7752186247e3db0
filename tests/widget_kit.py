"""Using the widgets as a browser would, with no kernel."""

import json
import threading
from html.parser import HTMLParser

from toolkit import Suite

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


def schema(widget, path):
    return widget.suite.tools[0].paths[path].raw


def logged(text, **arguments):
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": json.dumps(arguments)}}
    return json.dumps({"messages": [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": [call]}]})


class Page(HTMLParser):
    """A widget's text, its tags, and the attributes of its buttons and fields."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.tags, self.buttons, self.fields, self.uploads = "", set(), [], [], []
        self._button = self._field = None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        if tag == "button" and "disabled" not in attributes:
            self._button = attributes | {"text": ""}
            self.buttons.append(self._button)
        elif attributes.get("data-large"):
            self.heat_map = attributes
        elif attributes.get("type") == "file":
            self.uploads.append(attributes)
        elif tag == "input":
            is_tick = attributes.get("type") == "checkbox"
            self.fields.append(attributes | {"value": "checked" in attributes if is_tick else attributes["value"]})
        elif tag in ("select", "textarea"):
            self._field = attributes | {"tag": tag, "value": "", "options": []}
            self.fields.append(self._field)
        elif tag == "option" and self._field:
            self._field["options"].append(attributes["value"])
            if "selected" in attributes:
                self._field["value"] = attributes["value"]

    def handle_endtag(self, tag):
        self.text += " "
        if tag == "button":
            self._button = None
        elif tag in ("select", "textarea"):
            self._field = None

    def handle_data(self, data):
        if self._field and self._field["tag"] == "textarea":
            self._field["value"] = data.removeprefix("\n")
            return
        self.text += data
        if self._button:
            self._button["text"] += data


class DrawnField:
    """A field as it was drawn. Setting its `value` sends an edit, however long ago that was."""

    def __init__(self, widget, attributes):
        self.widget, self.attributes = widget, attributes

    @property
    def value(self):
        return self.attributes["value"]

    @value.setter
    def value(self, new):
        assert new in self.attributes.get("options", []) or self.attributes.get("tag") != "select"
        self.widget._handle_custom_msg({"key": self.attributes["data-do"], "given": [new], "receipt": "1"}, [])


def page(widget):
    return Page(widget.markup + widget.large)


def text(widget):
    return " ".join(page(widget).text.split())


def send(widget, drawn, *given, files=()):
    """Press something that was drawn, however long ago that was."""
    widget._handle_custom_msg({"key": drawn["data-do"], "given": given}, files)


def button(widget, label, role=None):
    """The first button that has just this text, or else that starts so. One that is not a tab comes first."""
    found = [
        each for each in page(widget).buttons if each["text"].startswith(label) and role in (None, each.get("role"))
    ]
    assert found, f"no button {label!r} is in view, among: {text(widget)}"
    return min(found, key=lambda each: (each["text"] != label, each.get("role") == "tab"))


def click(widget, label, **typed):
    """Fill in the `typed` fields, then press a button."""
    for name, value in typed.items():
        fill(widget, name, value)
    send(widget, button(widget, label))


def tab(widget, name):
    send(widget, button(widget, name, "tab"))


def wait():
    """Block until the widgets' background work has ended."""
    while workers := [each for each in threading.enumerate() if each.name == "paramlab widget"]:
        if workers[0].is_alive():
            workers[0].join(0.1)


def buttons(widget):
    """The text of each button that can be pressed."""
    return [each["text"] for each in page(widget).buttons]


def fields(widget, label):
    return [DrawnField(widget, each) for each in page(widget).fields if each["name"] == label]


def field(widget, label):
    [control] = fields(widget, label)
    return control


def fill(widget, label, value):
    field(widget, label).value = value


def upload(widget, name, content):
    [control] = page(widget).uploads
    send(widget, control, name, files=[memoryview(content.encode())])
    wait()
