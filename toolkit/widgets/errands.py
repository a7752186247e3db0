"""Slow work that no click waits for. Asking a model is in progress.py, since that has a bar and a Stop."""

from collections.abc import Callable, Iterator, Sequence
from time import thread_time
from typing import Any, Generic, TypeVar

from toolkit.suite import Sample
from toolkit.widgets.page import Page

PATIENCE = 0.03  # seconds of a click's own time

T = TypeVar("T")


class Errand(Generic[T]):
    """A function that is called in the background. Only the latest call counts, and its error is the page's notice."""

    def __init__(self, page: Page, function: Callable[..., T], on_end: Callable[[], None] = lambda: None) -> None:
        self._page, self._function, self._on_end = page, function, on_end
        self.serial = 0  # for a button that takes the result to name, so that a late click takes no other
        self.drop()

    def drop(self) -> None:
        self.arguments: tuple[Any, ...] | None = None
        self.result: T | None = None
        self.is_awaited = False
        self.serial += 1

    def start(self, *arguments: Any) -> None:
        self.drop()
        self.arguments, self.is_awaited = arguments, True
        self._page.in_background(self._work, self.serial, arguments)

    def of(self, *arguments: Any) -> T | None:
        """For a drawing: the result, or None until there is one. However fast the arguments change, one call runs."""
        if arguments != self.arguments and not self.is_awaited:
            self.start(*arguments)
        return self.result

    def _work(self, serial: int, arguments: tuple[Any, ...]) -> None:
        result = None
        try:
            result = self._function(*arguments)
        except Exception:
            if serial == self.serial:
                raise
        finally:
            with self._page.state.acting():
                if serial == self.serial:
                    self.result, self.is_awaited = result, False
                    self._on_end()


class PerSample(Generic[T]):
    """A function that is called once for each sample, and again only when that sample is edited."""

    def __init__(self, page: Page, function: Callable[[Sample], T]) -> None:
        self._function, self._rest = function, Errand[list[None]](page, list)
        self._known: dict[str, tuple[Sample, T]] = {}

    def of(self, samples: Sequence[Sample]) -> list[T] | None:
        """None if that takes long. It then goes on in the background, and the page is drawn again at the end."""
        if self._rest.is_awaited:
            return None
        steps, deadline = self._steps(samples), thread_time() + PATIENCE
        if any(thread_time() > deadline for _ in steps):
            self._rest.start(steps)
            return None
        return [self._known[sample.id][1] for sample in samples]

    def _steps(self, samples: Sequence[Sample]) -> Iterator[None]:
        for sample in samples:
            if sample.id not in self._known or self._known[sample.id][0] is not sample:
                self._known[sample.id] = sample, self._function(sample)
                yield
