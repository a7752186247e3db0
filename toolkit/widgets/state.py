"""All that the pages share. They change it, and draw it; they never call each other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import is_
from pathlib import Path
from threading import RLock
from typing import Any, Generic, NamedTuple, TypeVar

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.files.parse import same
from toolkit.models import Model
from toolkit.report import Run
from toolkit.schema.tool import Parameter, Tool, find
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite
from toolkit.widgets.keeper import Keeper
from toolkit.widgets.markup import Tabs

BLANK = Tool("my_tool")  # a suite needs a tool, so one with nothing starts from this
UNDO_STEPS = 500

T = TypeVar("T")


class Remembered(Generic[T]):
    """A function that is called again only when its arguments are other objects. Suites and runs never change."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function = function
        self._last: tuple[tuple[Any, ...], T] | None = None

    def __call__(self, *arguments: Any) -> T:
        if self._last is None or not all(map(is_, self._last[0], arguments)):
            self._last = arguments, self._function(*arguments)
        return self._last[1]


class Notice(NamedTuple):
    text: str
    tone: str = "info"
    lasts: bool = False  # a worker's error, which an action on another page must not sweep away unread
    undoes: Suite | None = None  # the result of the edit that it tells of


class State:
    def __init__(self, given: Suite | Run | str | Path | None, model: Model | str | None) -> None:
        self.run = given if isinstance(given, Run) else None
        suite = given.suite if isinstance(given, Run) else given or Suite([BLANK])
        self.suite = suite if isinstance(suite, Suite) else Suite.load(suite, check=False)
        self.model = model if isinstance(model, Model) else Model(model)
        self.running = False
        self.keeper = Keeper(self.suite)
        self.path = ""  # the selected tool or parameter
        self.cell: object = None  # the arm and row selected in the heat map
        self.adopting = ""  # the variant that is about to be written into source
        self.tabs = Tabs("", "tabs")  # none is current unless there is a Workbench
        self.notices: dict[object, Notice] = {}  # by the page that gave each
        self.aim: Json = {"serial": 0}  # where the focus is to go
        self.edits = 0  # how many there have been
        self.past: list[Suite] = []
        self.future: list[Suite] = []
        self.followers: list[Callable[[], None]] = []  # each draws a widget
        self.lock = RLock()
        self._is_acting = False
        self._gesture: object = None
        self._compared: object = None  # the run and the suite that `_outdated` is about
        self._outdated: set[str] = set()

    @contextmanager
    def acting(self) -> Iterator[None]:
        """One action, of the user's or a worker's. Whatever it does, the widgets are drawn once, at its end."""
        with self.lock:
            is_inner, self._is_acting = self._is_acting, True
            try:
                yield
            finally:
                self._is_acting = is_inner
                if not is_inner:
                    self.keeper.follow(self.suite, self._redraw)
                    for refresh in self.followers:
                        refresh()

    def _redraw(self) -> None:
        with self.acting():
            pass

    @property
    def is_blank(self) -> bool:
        return self.suite.tools == (BLANK,)

    @property
    def selected(self) -> tuple[Tool, Parameter]:
        """Where the selected parameter is gone, as after an undo, the nearest thing above it."""
        tools, path = self.suite.tools, self.path
        while path and not any(path.startswith(tool.name) and path in tool.paths for tool in tools):
            path = path.rpartition(".")[0].removesuffix("[]")
        return find(tools, path or tools[0].name)

    def select(self, path: str) -> None:
        self.path = path

    def adopt_into_source(self, variant: str) -> None:
        """Open the form for it, in Wordings. Only a Workbench has that tab."""
        self.adopting = variant
        self.tabs.open("Wordings")

    def results(self) -> tuple[Run | None, set[str]]:
        """The latest run, rescored if a label has changed since, and the variants in it that edits have outdated."""
        if self.run and self._compared != (self.run, self.suite):
            self.run = _relabelled(self.run, self.suite)
            self._compared, self._outdated = (self.run, self.suite), _outdated(self.run, self.suite)
        return self.run, self._outdated

    def change(self, suite: Suite, *, path: str | None = None, gesture: object = None) -> None:
        """An edit that can be undone. Edits of one `gesture` in a row, such as typing in a field, are one step."""
        if gesture is None or gesture != self._gesture:
            self.past = [*self.past, self.suite][-UNDO_STEPS:]
        self.suite, self.path, self.future, self._gesture = suite, path or self.path, [], gesture
        self.edits += 1

    def undo(self) -> None:
        self.future.append(self.suite)
        self.suite, self._gesture = self.past.pop(), None

    def redo(self) -> None:
        self.past.append(self.suite)
        self.suite, self._gesture = self.future.pop(), None

    def restart(self, suite: Suite) -> None:
        """Go on from a suite in a new folder. Earlier steps belong to other files, so they are dropped."""
        self.suite, self.past, self.future, self._gesture = suite, [], [], None
        self.keeper.copies.moved(suite)


def _relabelled(run: Run, suite: Suite) -> Run:
    """The run under the suite's present labels, which costs no call."""
    now = {sample.id: sample for sample in suite.samples}
    pairs = ((old, now[old.id]) for old in run.suite.samples if now.get(old.id, old) is not old)
    has_new_label = any((new.expect, new.ask) != (old.expect, old.ask) and new.says_the_same(old) for old, new in pairs)
    if has_new_label or suite.presence_only != run.suite.presence_only:
        with suppress(ParamlabError):  # after a rename, the labels no longer fit the tools that were run
            return run.rescored(suite)
    return run


def _outdated(run: Run, suite: Suite) -> set[str]:
    """The run's variants whose requests would now be different."""
    then, now = run.suite, {sample.id: sample for sample in suite.samples}
    has_same_samples = all(old.says_the_same(now[old.id]) for old in then.samples if old.id in now)
    has_same_results = then.settings.get("results") == suite.settings.get("results")
    is_same = has_same_samples and has_same_results and len(then.tools) == len(suite.tools)

    def system(side: Suite, name: str) -> str:
        own = side.variant(name).system
        return side.settings.get("system", "") if own is None else own

    def sends_the_same(name: str) -> bool:
        with suppress(ParamlabError):
            if system(then, name) != system(suite, name):
                return False
            sides = then.variant(name).apply(then.tools), suite.variant(name).apply(suite.tools)
            return all(old is new or same(old.written(), new.written()) for old, new in zip(*sides, strict=True))
        return False

    # A variant that is gone from the suite is as fresh as the baseline.
    return {
        name
        for name in run.record.variants
        if not (is_same and sends_the_same(name if name in suite.variants else BASELINE))
    }
