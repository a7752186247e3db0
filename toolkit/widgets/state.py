"""All that the pages share. They change it, and draw it; they never call each other."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from operator import is_
from pathlib import Path
from threading import RLock
from typing import Any, Generic, NamedTuple, TypeVar

from toolkit.files import Json
from toolkit.models import Model
from toolkit.report import Run
from toolkit.runs.plan import Models, as_models
from toolkit.schema.tool import Parameter, Tool, find
from toolkit.suite import Suite
from toolkit.widgets.keeper import Keeper
from toolkit.widgets.markup import Html, Tabs
from toolkit.widgets.standing import Standing, compared

BLANK = Tool("my_tool")  # a suite needs a tool, so one with nothing starts from this
UNDO_STEPS = 500
EARLIER_RUNS = 20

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


@dataclass(eq=False, repr=False)  # so that a button names this one, and no other
class Seat:
    """A place in the list of models, which stays the same while the model in it is edited."""

    model: Model
    state: "State"


class State:
    def __init__(self, given: Suite | Run | str | Path | None, models: Models, run: Run | None = None) -> None:
        self.run = given if isinstance(given, Run) else run  # the latest
        self.earlier: list[Run] = []  # each as it stood when the next came
        self.recalled: Run | None = None  # the one of those that Results shows
        self.standing = Standing()  # of the latest run, as of the last call to `results`
        suite = given.whole_suite if isinstance(given, Run) else given or (run and run.whole_suite) or Suite([BLANK])
        self.suite = suite if isinstance(suite, Suite) else Suite.load(suite, check=False)
        self.seats = [Seat(model, self) for model in as_models(models or (self.run.models if self.run else None))]
        self.progress: Callable[[], Html] | None = None  # it draws that of the run under way
        self.keeper = Keeper(self.suite)
        self.path = ""  # the selected tool or parameter
        self.cell: object = None  # the arm and row selected in the heat map
        self.adopting = ""  # the variant that is about to be written into source
        self.adopted_from: Suite | None = None  # the suite that had it, if it has become the baseline since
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
        self._compared: object = None  # the run and the suite that `standing` is about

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
    def models(self) -> list[Model]:
        return [seat.model for seat in self.seats]

    @property
    def model(self) -> Model:
        """The first, which is the one for a page that asks only one."""
        return self.seats[0].model

    @model.setter
    def model(self, model: Model) -> None:
        self.seats[0].model = model

    @property
    def running(self) -> bool:
        return self.progress is not None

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
        self.path, self.adopting = path, ""  # whose form would hide the wordings of this path

    def adopt_into_source(self, variant: str, adopted_from: Suite | None = None) -> None:
        """Open the form for it, in Wordings."""
        self.adopting, self.adopted_from = variant, adopted_from
        if self.tabs.current:
            self.tabs.open("Wordings")

    def show(self, run: Run | None) -> None:
        """A new result. The one before it can still be recalled."""
        if self.run:
            self.earlier = [*self.earlier, self.run][-EARLIER_RUNS:]
        self.run, self.recalled = run, None

    def results(self) -> tuple[Run | None, Set[str]]:
        """The latest run, rescored if a label has changed since, and the variants in it that edits have outdated."""
        if self.run and self._compared != (self.run, self.suite):
            self.run, self.standing = compared(self.run, self.suite)
            self._compared = self.run, self.suite
        return self.run, self.standing.outdated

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

    def open(self, suite: Suite) -> None:
        """In place of a blank one."""
        self.keeper = Keeper(suite)
        self.restart(suite)

    def restart(self, suite: Suite) -> None:
        """Go on from a suite in a new folder. Earlier steps belong to other files, so they are dropped."""
        self.suite, self.past, self.future, self._gesture = suite, [], [], None
        self.keeper.copies.moved(suite)
