"""HTML whose buttons and fields carry what they do. A form is a table of `Field`s, which edit any object:

FIELDS = [attribute("strict", "Strict mode", Tick(), applies=lambda choices: choices.is_hosted), ...]
el("div.card", row(choices, FIELDS), button("Run", self._start))
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from html import escape
from math import inf
from typing import Any, Generic, TypeVar

from toolkit.errors import ParamlabError
from toolkit.files.disk import MAX_FILE_BYTES

T = TypeVar("T")
Number = TypeVar("Number", int, float)


@dataclass
class Act:
    """What a button or a field does."""

    key: str  # how the browser names it, which is the same from one drawing to the next
    run: Callable[..., Any]
    lasts: bool = False  # whether it counts even when it is no longer drawn
    page: Any = None  # the page that drew it, and shows its error


def act(method: Callable[..., object], *arguments: object) -> Act:
    """It takes a method, since a lambda would have another key each time."""
    return Act(f"{hash(method)} {arguments}", partial(method, *arguments))


class Html(str):
    """Text that is markup already. All other text is escaped on its way in."""

    acts: tuple[Act, ...] = ()


def joined(*children: Any) -> Html:
    """Text, markup, and any nesting of them. None and False stand for nothing."""
    parts = list(_parts(children))
    whole = Html("".join(parts))
    whole.acts = tuple(each for part in parts for each in part.acts)
    return whole


def _parts(child: Any) -> Iterator[Html]:
    if isinstance(child, Html):
        yield child
    elif isinstance(child, Iterable) and not isinstance(child, str):
        for each in child:
            yield from _parts(each)
    elif child is not None and child is not False:
        yield Html(escape(str(child)))


def el(selector: str, *children: Any, do: Act | None = None, **attributes: Any) -> Html:
    """`el("p.hint", text, title="More")`. Classes get the prefix `wb-`, to keep clear of the notebook's."""
    tag, *classes = selector.split(".")
    classes = [name if name == "paramlab" else f"wb-{name}" for name in classes if name]  # that one is the report's
    attributes |= {"class": " ".join(classes) or None, "data_do": do and do.key}
    opening = "".join(
        f' {name.replace("_", "-")}="{escape("true" if value is True else str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    element = joined(Html(f"<{tag}{opening}>"), *children, tag != "input" and Html(f"</{tag}>"))
    if do and not attributes.get("disabled"):
        element.acts += (do,)
    return element


def button(label: str, method: Any, *arguments: object, look: str = "", key: str = "", **attributes: Any) -> Html:
    """It calls `method(*arguments)`. `key` presses it while its page has the focus: "a", "enter", "escape" or "mod+s".

    A double click counts once, unless it has `data_repeats`. A click that is late counts only if the same button, with
    the same arguments, is still drawn. So the arguments name what it acts on.
    """
    mark = (len(key) == 1 or key == "enter") and el("kbd", key.title())
    return el(f"button.button.{look}", label, mark, do=act(method, *arguments), data_key=key or None, **attributes)


def upload(label: str, method: Callable[[str, bytes], object], accept: str | None = None) -> Html:
    """It calls `method` with a file's name and contents."""
    chooser = el("input", type="file", accept=accept, data_most=MAX_FILE_BYTES, do=act(method))
    return el("label.button.upload", label, chooser)


def chip(text: object, tone: str = "") -> Html:
    return el(f"span.chip.{tone}", text)


def hint(*text: Any, title: str | None = None) -> Html:
    return el("p.hint", text, title=title)


def findings(texts: Iterable[str], tone: str = "warn") -> Html:
    return el("div.stack.tight.scrolling", (el(f"div.finding.{tone}", each) for each in texts))


def empty(title: str, advice: str, *buttons: Any) -> Html:
    return el("div.empty", el("strong", title), hint(advice), el("div.actions", buttons))


def table(head: Sequence[str], rows: Iterable[Iterable[Any]], look: str = "") -> Html:
    top = el("thead", el("tr", (el("th", name) for name in head))) if head else None
    body = (el("tr", (el("td", cell) for cell in cells)) for cells in rows)
    return el(f"table.table.{look}", top, el("tbody", body))


@dataclass
class Tabs:
    current: str
    look: str = "segments"

    def open(self, name: str) -> None:
        self.current = name

    def html(self, names: Iterable[str], **badges: object) -> Html:
        def tab(name: str) -> Html:
            badge = bool(badges.get(name)) and el("span.badge", badges[name])
            return el("button", name, badge, do=act(self.open, name), role="tab", aria_selected=name == self.current)

        return el(f"div.{self.look}", map(tab, names), role="tablist")


@dataclass
class Pager:
    size: int
    page: int = 0
    about: object = None

    def turn(self, page: int) -> None:
        self.page = page

    def part(self, items: Sequence[T], about: object = None) -> tuple[Sequence[T], Html]:
        """One page of the items, and the buttons that turn it. Items `about` something else start at the first."""
        last = max(0, len(items) - 1) // self.size
        self.page, self.about = min(self.page, last) if about == self.about else 0, about
        start = self.page * self.size
        shown = items[start : start + self.size]
        buttons = el(
            "div.actions.pager",
            hint(f"{start + 1:,}–{start + len(shown):,} of {len(items):,}"),
            button("Previous", self.turn, self.page - 1, disabled=self.page == 0, data_repeats=True),
            button("Next", self.turn, self.page + 1, disabled=self.page == last, data_repeats=True),
        )
        return shown, buttons if last else Html()


@dataclass(frozen=True)
class Text:
    """It takes effect on Enter or on being left, since half of a name or a number is not an edit."""

    placeholder: str = ""
    rows: int = 1
    suggestions: Sequence[str] = ()
    live: bool = False  # it takes effect on each keystroke instead

    def html(self, subject: object, value: str, **attributes: Any) -> Html:
        attributes |= {"placeholder": self.placeholder, "data_live": self.live}
        if self.rows > 1:  # browsers drop one line break from the start
            return el("textarea", "\n", value, rows=self.rows, **attributes)
        list_id = f"wb-{hash(tuple(self.suggestions))}" if self.suggestions else None
        offered = list_id and el("datalist", (el("option", value=each) for each in self.suggestions), id=list_id)
        return joined(el("input", value=value, list=list_id, autocomplete="off", **attributes), offered)


@dataclass(frozen=True)
class Choice:
    options: Iterable[str] | Callable[[Any], Iterable[str]]  # a mapping gives their labels, a function a subject's

    def html(self, subject: object, value: str, **attributes: Any) -> Html:
        options = self.options(subject) if callable(self.options) else self.options
        labels = options if isinstance(options, Mapping) else {each: each for each in options}
        choices = (el("option", label, value=each, selected=each == value) for each, label in labels.items())
        return el("select", choices, data_live=True, **attributes)


class Tick:
    def html(self, subject: object, value: object, **attributes: Any) -> Html:
        return el("input", type="checkbox", checked=bool(value), data_live=True, **attributes)


@dataclass(frozen=True)
class Field(Generic[T]):
    """An edit goes to the subject that the field was drawn for, even if the form has moved on to another since."""

    label: str
    control: Text | Choice | Tick
    read: Callable[[T], Any]
    edit: Callable[[T, Any], object]  # it refuses a value by raising ParamlabError
    applies: Callable[[T], object] = lambda _: True
    look: str = ""  # classes in styles/, such as "widest" or "unlabelled"
    tip: str | None = None

    def html(self, subject: T) -> Html:
        edit = Act(f"{id(subject)} {self.label!r}", partial(self.edit, subject), lasts=True)
        control = self.control.html(subject, self.read(subject), name=self.label, aria_label=self.label, do=edit)
        kind = "tick" if isinstance(self.control, Tick) else "field"
        return el(f"label.{kind}.{self.look}", el("span", self.label), control, title=self.tip, data_name=self.label)


def attribute(name: str, label: str, control: Text | Choice | Tick, **options: Any) -> Field[Any]:
    """A field that only holds its value, as the subject's attribute `name`."""
    return Field(label, control, lambda it: getattr(it, name), lambda it, value: setattr(it, name, value), **options)


def positive(text: str, kind: type[Number]) -> Number | None:
    """The number in a field, or None if it is empty."""
    if not text.strip():
        return None
    with suppress(ValueError):
        if 0 < kind(text) < inf:
            return kind(text)
    raise ParamlabError(f"{text!r} is not a {'whole ' if kind is int else ''}number above 0.")


def row(subject: T, fields: Iterable[Field[T]], *after: Any) -> Html:
    """The fields that apply, side by side."""
    return el("div.row", (field.html(subject) for field in fields if field.applies(subject)), after)
