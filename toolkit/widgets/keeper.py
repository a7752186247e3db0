"""The slow work that follows an edit: finding the suite's problems, and keeping a copy until it is saved."""

from collections.abc import Callable
from threading import Lock, Thread
from time import sleep
from weakref import WeakSet

from toolkit.suite import Suite
from toolkit.widgets.recovery import Copies

LONGEST_PAUSE = 0.5  # seconds without an edit, before work on a large suite starts
SAMPLES_A_SECOND = 5000

_keepers: "WeakSet[Keeper]" = WeakSet()


class Keeper:
    def __init__(self, suite: Suite) -> None:
        for other in _keepers:  # that of a cell which is being run again may be in its pause
            other.keep()
        self.copies = Copies(suite)
        self.problems: list[str] = []  # of the latest suite that was checked
        self._latest, self._is_working, self._lock = suite, False, Lock()
        self._checked: object = None
        _keepers.add(self)

    def follow(self, suite: Suite, redraw: Callable[[], None]) -> None:
        with self._lock:
            self._latest = suite
            if not self._is_working and self._state() != self._checked:
                self._is_working = True
                Thread(target=self._work, args=[redraw], name="paramlab widget", daemon=True).start()

    def keep(self) -> None:
        self.copies.keep(self._latest)

    def _state(self) -> tuple[Suite, Suite | None]:
        """A save changes it too."""
        return self._latest, self._latest.folder.saved if self._latest.folder else None

    def _work(self, redraw: Callable[[], None]) -> None:
        while True:
            with self._lock:
                state = suite, _ = self._state()
                if state == self._checked:
                    self._is_working = False
                    return
            sleep(min(LONGEST_PAUSE, len(suite.samples) / SAMPLES_A_SECOND))
            if suite is self._latest:
                shown, self._checked = (self.problems, self.copies.failure), state
                self.keep()
                try:
                    self.problems = suite.problems
                except Exception as error:  # or this thread would end, and keep no later edit
                    self.problems = [str(error)]
                if shown != (self.problems, self.copies.failure):
                    redraw()
