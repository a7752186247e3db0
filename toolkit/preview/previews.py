"""The previews that a suite's settings ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

from toolkit.errors import located
from toolkit.files import Json
from toolkit.preview import search, trigger
from toolkit.schema.tool import Parameter, Tool


class Previews:
    def __init__(self, settings: Json, tools: Sequence[Tool], documents: Sequence[Json] = ()) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._searches: dict[str, search.Search] = {}
        with located("trigger"):
            self._templates = trigger.templates(settings.get("trigger"), tools)
        if settings.get("search") is not None:
            with located("search"):
                only = search.Search(settings["search"], tools, documents)
            self._searches[only.tool.name] = only

    def covers(self, tool: str) -> bool:
        return tool in self._templates or tool in self._searches

    def of(self, tool: str, arguments: Json) -> Json:
        """The `payload` that a call would send and the `search` that it would make, where the tool has them."""
        preview = {}
        if tool in self._templates:
            preview["payload"] = trigger.render(self._templates[tool], self._filled(tool, arguments))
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


def renamed_settings(settings: Json, tools: Sequence[Tool], renames: Mapping[str, str]) -> Json:
    """The settings once tools and parameters are renamed. `renames` gives the new name for each old full path."""
    changed = dict(settings)
    if renames and (templates := trigger.templates(settings.get("trigger"), tools)):
        changed["trigger"] = {
            renames.get(tool.name, tool.name): trigger.renamed(templates[tool.name], tool, renames)
            for tool in tools
            if tool.name in templates
        }
    if renames and settings.get("search") is not None:
        changed["search"] = search.renamed(settings["search"], tools, renames)
    return changed
