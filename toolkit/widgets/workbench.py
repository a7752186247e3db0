"""The six panels, as the tabs of one widget."""

from typing import Any

from toolkit.report import Run
from toolkit.widgets.panel import Panel
from toolkit.widgets.part import Pages
from toolkit.widgets.playground import Playground
from toolkit.widgets.results import Results
from toolkit.widgets.run_panel import RunPanel
from toolkit.widgets.samples import Samples
from toolkit.widgets.schema_editor import SchemaEditor
from toolkit.widgets.wordings import Wordings


class Workbench(Panel):
    """Edit, try, run and compare without code. `value` is the suite as edited, and `result` the latest run."""

    def build(self) -> list[Any]:
        state = self.state
        self.schema, self.wordings, self.playground = SchemaEditor(state), Wordings(state), Playground(state)
        self.samples, self.runner, self.results = Samples(state), RunPanel(state), Results(state)
        panels = {
            "Schema": self.schema,
            "Wordings": self.wordings,
            "Playground": self.playground,
            "Samples": self.samples,
            "Run": self.runner,
            "Results": self.results,
        }
        self.pages = Pages(state, panels, "tabs")
        self.pages.tabs.handlers["open"] = self.handler(state.open)
        state.open("Results" if state.run else "Schema")
        return [self.pages]

    @property
    def result(self) -> Run | None:
        with self.state.lock:
            return self.state.results()[0]

    def refresh(self) -> None:
        drafts = sum(sample.is_draft and not sample.skip for sample in self.suite.samples)
        self.pages.badges = {
            "Samples": f"{drafts:,} to review" if drafts else "",
            "Run": "running" if self.state.running else "",
        }
        self.pages.turn_to(self.state.tab)
        self.pages.refresh()

    def wait(self) -> None:
        self.playground.wait()
        self.runner.wait()
