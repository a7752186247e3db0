"""paramlab: how well a model fills each tool parameter, and which wording does best."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name is imported when first used, so that `import toolkit` and the command start at once.
_HOMES = {
    "McpServer": "schema.dialects.mcp_server",
    "Model": "models",
    "ParamlabError": "errors",
    "Run": "report",
    "Sample": "suite",
    "Suite": "suite",
    "Tool": "schema.tool",
    "Variant": "schema.variant",
    "Workbench": "widgets",
    "adoption": "adopting",
    "draft": "drafting",
    "estimate": "experiments.run",
    "improve": "experiments.improve",
    "lint": "suite.lint",
    "preview_call": "suite.suite",
    "run": "experiments.run",
    "sweep": "experiments.sweep",
}
__all__ = [
    "McpServer", "Model", "ParamlabError", "Run", "Sample", "Suite", "Tool", "Variant", "Workbench",
    "adoption", "draft", "estimate", "improve", "lint", "preview_call", "run", "sweep",
]  # fmt: skip

if TYPE_CHECKING:
    from toolkit.adopting import adoption
    from toolkit.drafting import draft
    from toolkit.errors import ParamlabError
    from toolkit.experiments.improve import improve
    from toolkit.experiments.run import estimate, run
    from toolkit.experiments.sweep import sweep
    from toolkit.models import Model
    from toolkit.report import Run
    from toolkit.schema.dialects.mcp_server import McpServer
    from toolkit.schema.tool import Tool
    from toolkit.schema.variant import Variant
    from toolkit.suite import Sample, Suite
    from toolkit.suite.lint import lint
    from toolkit.suite.suite import preview_call
    from toolkit.widgets import Workbench


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'toolkit' has no attribute {name!r}")
    return getattr(import_module(f"toolkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
