"""The Workbench, and its six panels, each of which also works alone."""

from toolkit.widgets.playground import Playground
from toolkit.widgets.results import Results
from toolkit.widgets.run_panel import RunPanel
from toolkit.widgets.samples import Samples
from toolkit.widgets.schema_editor import SchemaEditor
from toolkit.widgets.wordings import Wordings
from toolkit.widgets.workbench import Workbench

__all__ = ["Playground", "Results", "RunPanel", "Samples", "SchemaEditor", "Wordings", "Workbench"]
