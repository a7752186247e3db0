"""The widgets that a notebook shows. Each is the toolbar, above one page or the tabs of all six."""

from pathlib import Path
from typing import Any

import traitlets

from toolkit.report import Run
from toolkit.runs.plan import Models
from toolkit.suite import Suite
from toolkit.widgets.labels import to_review
from toolkit.widgets.markup import joined
from toolkit.widgets.page import Page, View
from toolkit.widgets.playground import PlaygroundPage
from toolkit.widgets.results import ResultsPage
from toolkit.widgets.run_panel import RunPage
from toolkit.widgets.samples import SamplesPage
from toolkit.widgets.schema_editor import SchemaPage
from toolkit.widgets.state import State
from toolkit.widgets.toolbar import Notices, Toolbar
from toolkit.widgets.wordings import WordingsPage

TABS: dict[str, type[Page]] = {
    "Schema": SchemaPage,
    "Wordings": WordingsPage,
    "Playground": PlaygroundPage,
    "Samples": SamplesPage,
    "Run": RunPage,
    "Results": ResultsPage,
}


class AllPages(Page):
    """Only the page in view is drawn, so the others cost nothing."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.pages = {name: page(state) for name, page in TABS.items()}
        state.tabs.open("Results" if state.run else "Schema")

    def draw(self) -> Any:
        tabs, drafts = self.state.tabs, len(to_review(self.state.suite))
        yield tabs.html(TABS, Samples=drafts and f"{drafts:,} to review", Run=self.state.running and "running")
        yield self.pages[tabs.current].html()


class Panel(View):
    """It takes a suite, a suite's folder, a run, or another panel whose edits and undo steps it then shares.

    A run brings its suite and its models. To show one beside another suite, as a loaded run needs, give it as `result`.
    """

    value: Any = traitlets.Any()
    page_type: type[Page]

    def __init__(
        self,
        suite: "Suite | Run | str | Path | Panel | None" = None,
        model: Models = None,
        *,
        result: Run | None = None,
    ):
        super().__init__(suite.state if isinstance(suite, Panel) else State(suite, model, result))
        self.toolbar, self._notices = Toolbar(self.state), Notices(self.state)
        self.page: Any = self.page_type(self.state)
        with self.state.acting():
            self.state.followers.append(self._refresh)
        self.observe(self._assigned, "value")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.suite.name!r})"

    @property
    def suite(self) -> Suite:
        return self.state.suite

    def _refresh(self) -> None:
        try:
            self.value = self.page.value
        finally:  # an observer of `value` may fail
            self.show(joined(self.toolbar.html("top"), self.page.html(), self._notices.html("notices")))

    def _assigned(self, change: Any) -> None:
        with self.state.lock:
            if change.new is not self.page.value:
                with self.state.acting():
                    self.page.assign(change.new)


class SchemaEditor(Panel):
    """Edit the baseline tools. `value` is the suite as edited."""

    page_type = SchemaPage


class Wordings(Panel):
    """Add, compare and adopt descriptions. `value` is the suite as edited."""

    page_type = WordingsPage


class Playground(Panel):
    """Try a message and see the call. `value` is the conversation, and `suite` holds the samples made from it."""

    page_type = PlaygroundPage


class Samples(Panel):
    """Add and label samples. `value` is the suite as edited."""

    page_type = SamplesPage


class RunPanel(Panel):
    """Run in the background. `value` is the latest run, which grows as replies arrive."""

    page_type = RunPage


class Results(Panel):
    """Read a run. `value` is the run, rescored as labels are corrected; `suite` holds those labels."""

    page_type = ResultsPage


class Workbench(Panel):
    """Edit, try, run and compare without code. `value` is the suite as edited, and `result` the latest run."""

    page_type = AllPages

    @property
    def result(self) -> Run | None:
        with self.state.lock:
            return self.state.results()[0]
