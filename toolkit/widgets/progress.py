"""Asking a model in the background, in view: Stop, a bar, and what is holding the replies up."""

from collections.abc import Callable

from toolkit.models import Model
from toolkit.runs.runner import Round, Runner
from toolkit.widgets.markup import Html, button, el, hint, joined
from toolkit.widgets.page import Page


class Progress:
    """A page's one piece of work at a time. While it `is_running`, the page draws its `html()`."""

    def __init__(self, page: Page, *, abandons: bool = False) -> None:
        """Stop waits for the replies in flight, which are paid for, unless it `abandons` them."""
        self._page, self._abandons, self._runner = page, abandons, Runner()
        self.is_running, self.status = False, Html()
        self.on_tick: Callable[[Round], None] | None = None  # called four times a second, on the worker's thread

    def start(
        self, work: Callable[..., object], *arguments: object, use_cache: bool = True, max_cost: float | None = None
    ) -> None:
        """Call `work(runner, *arguments)` in the background. What it raises becomes the page's notice."""
        self._runner = Runner(use_cache=use_cache, max_cost=max_cost, watch=self._watch)
        self.is_running, self.status = True, hint("Starting…")
        self._page.in_background(self._work, self._runner, work, *arguments)

    def html(self) -> Html:
        return el("div.row.launch", self.stop_button(), el("div.stack.tight", self.status))

    def stop_button(self) -> Html:
        return button("Stop", self._runner.abandon if self._abandons else self._runner.interrupt, look="danger")

    def _work(self, runner: Runner, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(runner, *arguments)
        finally:
            with self._page.state.acting():
                runner.watch = None  # a result may send more later, for a gate
                if runner is self._runner:  # the next may have started
                    self.is_running = False

    def _watch(self, current: Round) -> None:
        while not current.over.wait(0.25):
            if (status := self._status_of(current)) != self.status:
                with self._page.state.acting():
                    self.status = status
            if self.on_tick:
                self.on_tick(current)

    def _status_of(self, current: Round) -> Html:
        done = len(current.arrived)
        if self._runner.stopping.is_set():
            words = "Stopping…"
        elif current.new_calls or current.progress > done:
            words = f"{done:,} of {current.total:,} replies"
        else:
            words = _waiting_for(current.asking)
        bar = current.total > 1 and el("progress.progress", value=current.progress, max=current.total)
        notice = current.notice and el("div.finding.warn", current.notice, role="status")
        return joined(current.stage and el("p", current.stage), el("div.actions", bar, hint(words)), notice)


def _waiting_for(model: Model) -> str:
    first_use = " Its first use downloads and prepares it, which can take a minute or more." if model.is_local else ""
    return f"Waiting for {model.label}…{first_use}"
