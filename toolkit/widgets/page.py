"""Pages, which draw the state as HTML, and the one widget that shows them. Its other half is view.js."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from anywidget import AnyWidget
from traitlets import Dict, Unicode

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.files.disk import MAX_FILE_BYTES
from toolkit.report import html
from toolkit.suite import Suite
from toolkit.widgets.markup import Act, Html, el, joined
from toolkit.widgets.removals import removed
from toolkit.widgets.state import Notice, State

LARGE = Html("<!--large-->")  # on both sides of the contents of a `data-large` element
_STYLES = sorted(Path(__file__).with_name("styles").glob("*.css"))  # base.css is first
MOST_ACTS = 2000  # how many of the latest fields a view keeps, for edits that arrive late


class Page:
    """Its buttons and fields change the state, or the page's own attributes. Then all that is in view is drawn."""

    def __init__(self, state: State) -> None:
        self.state = state

    def draw(self) -> Any:
        """The page's contents. It is called after every action, so slow work in it is `Remembered`."""
        raise NotImplementedError

    @property
    def value(self) -> Any:
        """That of the widget which shows this page."""
        return self.state.suite

    def assign(self, value: Any) -> None:
        if not isinstance(value, Suite):
            raise TypeError(f"`value` is a Suite, not {type(value).__name__}.")
        self.state.change(value)

    def html(self, look: str = "") -> Html:
        try:
            contents = joined(self.draw())
        except Exception as error:
            contents = el("div.finding.bad", _explained(error), role="alert")
        for act in contents.acts:
            act.page = act.page or self
        return el(f"div.stack.page.{look}", contents, data_name=id(self))

    def say(self, text: str, tone: str = "good") -> None:
        """A notice, which stays in view until the next action. If the action edits the suite, it has Undo."""
        with self.state.acting():
            self.state.notices[self] = Notice(text, tone)

    def aim(self, selector: str, *, selects: bool = False) -> None:
        """Once this action is drawn, the first element that the CSS selector finds is scrolled to, and has the keys."""
        self.state.aim = {"selector": selector, "selects": selects, "serial": self.state.aim["serial"] + 1}

    @contextmanager
    def reporting(self, *, lasts: bool = False) -> Iterator[None]:
        """Show what goes wrong inside. A callback's exception would go to a log that nobody reads."""
        try:
            yield
        except Exception as error:
            with self.state.acting():
                self.state.notices[self] = Notice(_explained(error), "bad", lasts=lasts)

    def in_background(self, work: Callable[..., object], *arguments: object) -> None:
        Thread(target=self.reporting(lasts=True)(work), args=arguments, name="paramlab widget", daemon=True).start()


def _explained(error: Exception) -> str:
    if isinstance(error, ParamlabError | OSError):
        return re.sub(r" \(--[a-z][^)]*\)", "", str(error))  # the command's flags, for which there are fields here
    return f"Something went wrong inside paramlab: {type(error).__name__}: {error}"


class Download(NamedTuple):
    """What a button's method returns, to have the browser save a file."""

    name: str
    text: str


class View(AnyWidget):
    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    _css = html.style() + "".join(file.read_text(encoding="utf-8") for file in _STYLES)
    markup = Unicode().tag(sync=True)
    large = Unicode().tag(sync=True)  # apart from `markup`, so that a heat map is not sent again after each click
    receipt = Unicode().tag(sync=True)  # of the last message that `markup` takes into account
    refused = Unicode().tag(sync=True)  # the key of a field whose text stays, to be mended
    aim = Dict().tag(sync=True)

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._drawn: dict[str, Act] = {}
        self._lasting: dict[str, Act] = {}
        self._file = bytearray()  # an upload comes in parts
        self.on_msg(self._receive)

    def show(self, contents: Html) -> None:
        self._drawn = {act.key: act for act in contents.acts}
        earlier = [act for act in self._lasting.values() if act.key not in self._drawn]
        self._lasting = {act.key: act for act in (*earlier[-MOST_ACTS:], *contents.acts) if act.lasts}
        before, _, rest = _sendable(contents).partition(LARGE)
        large, _, after = rest.partition(LARGE)
        with self.hold_sync():
            self.large, self.markup, self.aim = large, before + after, self.state.aim

    def _receive(self, _: object, message: Json, files: list[memoryview]) -> None:
        """As a rule, a click counts only while its button is drawn, so that a double click acts once."""
        with self.state.lock, self.hold_sync():
            self.receipt = message.get("receipt", self.receipt)
            with self.state.acting():
                act = self._drawn.get(message["key"]) or self._lasting.get(message["key"])
                if files:
                    self._file[message.get("at", 0) :] = files[0]
                if act and message.get("at", 0) > MAX_FILE_BYTES:
                    act.page.say(f"{message['given'][0]} is over the limit of {MAX_FILE_BYTES // 10**6} MB.", "bad")
                elif act:
                    self._perform(act, *message["given"], *([bytes(self._file)] if files else []))
                    self._file = bytearray() if files else self._file

    def _perform(self, act: Act, *given: object) -> None:
        state, before, steps = self.state, self.state.suite, self.state.edits
        # Leaving a field sends its text. So the click that left it must not sweep away the reason for a refusal.
        if act.lasts or self.refused not in self._lasting:
            state.notices = {page: each for page, each in state.notices.items() if each.lasts and page is not act.page}
        self.refused = act.key
        with act.page.reporting():
            if isinstance(result := act.run(*given), Download):
                self.send({"name": result.name, "text": _sendable(result.text)})
            self.refused = ""
        if state.edits > steps:  # and not an undo
            fresh = ((page, each) for page, each in state.notices.items() if each.tone != "bad")
            speaker, said = next(fresh, (act.page, Notice("")))
            if text := f"{said.text} {removed(before, state.suite)}".strip():
                state.notices[speaker] = Notice(text, said.tone, undoes=state.suite)


def _sendable(text: str) -> str:
    """A model can emit half of a surrogate pair, which the kernel cannot send."""
    return text.encode(errors="backslashreplace").decode()
