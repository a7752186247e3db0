"""The previews that a suite's settings ask for."""

from typing import Any

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import Json
from toolkit.preview.search import Search
from toolkit.preview.trigger import render
from toolkit.schema.tool import Parameter
from toolkit.suite import Suite
from toolkit.suite.trigger import templates


def preview_call(suite: Suite, tool: str, arguments: Json) -> Json:
    """The `payload` that a call would send and the `search` that it would make. Empty if the tool has neither."""
    refuse_unknown([tool], suite.key.tools, "tool")
    if not isinstance(arguments, dict):
        raise ParamlabError("`arguments` is an object of names and values.")
    return Previews(suite).of(tool, arguments)


class Previews:
    def __init__(self, suite: Suite) -> None:
        self._tools = suite.key.tools
        self._searches: dict[str, Search] = {}
        with located("trigger"):
            self._templates = templates(suite.settings.get("trigger"), suite.tools)
        if "search" in suite.settings:
            with located("search"):
                only = Search(suite.settings["search"], suite.tools, suite.documents)
            self._searches[only.tool.name] = only

    @property
    def ignored(self) -> list[str]:
        """The paths of a search's parameters that change nothing in it."""
        return [path for search in self._searches.values() for path in search.ignored]

    def covers(self, tool: str) -> bool:
        return tool in self._templates or tool in self._searches

    def of(self, tool: str, arguments: Json) -> Json:
        preview = {}
        if tool in self._templates:
            preview["payload"] = render(self._templates[tool], self._filled(tool, arguments))
        if tool in self._searches:
            preview["search"] = self._searches[tool].response(self._filled(tool, arguments))
        return preview

    def found(self, tool: str, arguments: Json) -> frozenset[str] | None:
        """The ids of the documents that a call finds, or None if the tool has no search."""
        return self._searches[tool].found(self._filled(tool, arguments)) if tool in self._searches else None

    def _filled(self, tool: str, arguments: Json) -> Any:
        return _with_defaults(self._tools[tool].root, arguments)


def _with_defaults(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, list) and parameter.item:
        return [_with_defaults(parameter.item, each) for each in value]
    if not isinstance(value, dict):
        return value
    filled = dict(value)
    for name, child in parameter.children.items():
        if value.get(name) is not None:
            filled[name] = _with_defaults(child, value[name])
        elif not child.required and child.schema.get("default") is not None:
            filled[name] = child.schema["default"]
    return filled
