"""Work on each of thousands of samples, which no click waits for."""

from collections.abc import Callable, Iterator, Sequence
from time import thread_time
from typing import Generic, TypeVar

from toolkit.suite import Sample
from toolkit.widgets.page import Page

PATIENCE = 0.03  # seconds of a click's own time

T = TypeVar("T")


class PerSample(Generic[T]):
    """A function that is called once for each sample, and again only when that sample is edited."""

    def __init__(self, page: Page, function: Callable[[Sample], T]) -> None:
        self._page, self._function, self._is_working = page, function, False
        self._known: dict[str, tuple[Sample, T]] = {}

    def of(self, samples: Sequence[Sample]) -> list[T] | None:
        """None if that takes long. It then goes on in the background, and the page is drawn again at the end."""
        if self._is_working:
            return None
        steps, deadline = self._steps(samples), thread_time() + PATIENCE
        if any(thread_time() > deadline for _ in steps):
            self._is_working = True
            self._page.in_background(self._finish, steps)
            return None
        return [self._known[sample.id][1] for sample in samples]

    def _steps(self, samples: Sequence[Sample]) -> Iterator[None]:
        for sample in samples:
            if sample.id not in self._known or self._known[sample.id][0] is not sample:
                self._known[sample.id] = sample, self._function(sample)
                yield

    def _finish(self, steps: Iterator[None]) -> None:
        try:
            list(steps)
        finally:
            with self._page.state.acting():
                self._is_working = False
