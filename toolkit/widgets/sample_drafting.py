"""Having a model write samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from toolkit.drafting import Drafter
from toolkit.drafting.drafter import USUAL_COUNT, writer_for
from toolkit.runs.runner import Runner
from toolkit.suite import Sample, Suite
from toolkit.suite.samples_file import free_id
from toolkit.widgets.markup import Choice, Text, attribute, button, el, empty, hint, positive, row
from toolkit.widgets.model_picker import ModelPicker
from toolkit.widgets.page import Page
from toolkit.widgets.progress import Progress
from toolkit.widgets.state import State
from toolkit.words import counted

_ABOUT = "Labels are chosen to cover what the suite does not, and the model writes what a user would say for each."


def _targets(page: "DraftingPage") -> dict[str, str]:
    tools = {name: name for name in page.state.suite.tools_by_name}
    gap = {page.path: f"Drafts that give {page.path}"} if page.path and page.path not in tools else {}
    return {"": "All tools"} | gap | tools


_FIELDS = [
    attribute("count", "How many", Text(str(USUAL_COUNT))),
    attribute("path", "For", Choice(_targets), look="wide"),
    attribute("max_cost", "Stop at US$", Text("No limit"), applies=lambda page: not page.state.model.is_local),
]


class DraftingPage(Page):
    count = path = max_cost = ""

    def __init__(self, state: State, on_written: Callable[[], None]) -> None:
        super().__init__(state)
        self._on_written, self._picker, self._progress = on_written, ModelPicker(state), Progress(self)
        self._drafter: Drafter | None = None  # the latest

    @property
    def is_writing(self) -> bool:
        return self._progress.is_running

    def draw(self) -> Any:
        state = self.state
        if self.is_writing:
            so_far = f"{counted(len(self._drafter.drafts), 'draft')} so far. " if self._drafter else ""
            advice = hint(f"{so_far}Stop keeps those that are done. You can go on working meanwhile.")
            return el("h3", "Writing drafts"), advice, self._progress.html()
        if state.is_blank:
            return empty("No tools yet", "Drafts are written from your tools. Add those first, in Schema.")
        self.path = self.path if not self.path or self.path in state.suite.wordings else ""
        _, caution = writer_for(state.model)
        start = button("Write drafts", self._start, caution, look="primary", key="enter")
        return (
            hint(_ABOUT),
            self._picker.html(),
            el("div", row(self, _FIELDS), data_focus="input", data_name="choices"),
            caution and el("div.finding.warn", caution),
            el("div.row.launch", start, hint("None is scored until you accept it in Review.")),
        )

    def _start(self, _caution: str) -> None:
        """The button names the caution beside it, so that no download starts before that was shown."""
        state, count = self.state, positive(self.count, int) or USUAL_COUNT
        max_cost = None if state.model.is_local else positive(self.max_cost, float)
        suite, model, tools = state.suite, state.model, [self.path] if self.path else []

        def write(runner: Runner) -> None:
            self._drafter = drafter = Drafter(suite, model, count=count, tools=tools)
            try:
                drafter.write(runner)
            finally:  # those from before a failure were paid for too
                self._add(suite, drafter.drafts)
            self.say(drafter.summary(), "good" if len(drafter.drafts) == count else "warn")

        self._drafter = None
        self._progress.start(write, max_cost=max_cost)

    def _add(self, then: Suite, drafts: list[Sample]) -> None:
        """To the suite as it is now, which may have been edited meanwhile."""
        if drafts:
            with self.state.acting():
                suite = self.state.suite
                taken = {sample.id for sample in suite.samples}
                renamed = then.with_samples(drafts).renamed_like(suite).samples
                self.state.change(suite.add_samples(replace(each, id=free_id(each.id, taken)) for each in renamed))
                self._on_written()
