"""One widget for a whole list, table or generated form, so that the number of widgets never grows."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Int, Unicode

from toolkit.files import Json
from toolkit.widgets.markup import joined


class View(AnyWidget):
    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    html = Unicode().tag(sync=True)
    focused = Int().tag(sync=True)
    chosen = Unicode().tag(sync=True)  # a `data-cell` to mark; apart from `html`, so that a large table is not resent

    def __init__(self, handlers: Mapping[str, Callable[[str], object]] | None = None) -> None:
        super().__init__()
        self.add_class("wb-view")
        self.handlers = dict(handlers or {})
        self.fields: dict[str, str] = {}  # what the view's inputs held at the last click
        self.on_msg(self._clicked)

    def show(self, *children: Any) -> None:
        self.html = _sendable(joined(*children))

    def focus(self) -> None:
        self.focused += 1  # a trait, so that it also reaches a view that is not drawn yet

    def download(self, name: str, text: str) -> None:
        self.send({"download": name, "text": _sendable(text)})

    def _clicked(self, _: object, message: Json, buffers: object) -> None:
        if "echo" in message:
            self.send(message)
        elif handler := self.handlers.get(message.get("do", "")):
            self.fields = message["fields"]
            handler(message["value"])


def _sendable(text: str) -> str:
    """A model can emit half of a surrogate pair, which the kernel cannot send."""
    return text.encode(errors="backslashreplace").decode()
