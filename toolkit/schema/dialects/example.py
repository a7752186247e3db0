"""An example object of arguments. Only its shape is read: the values may be anyone's real data."""

from typing import Any

from toolkit.files import Json
from toolkit.schema.keywords import types
from toolkit.schema.tool import Parameter, Tool

# One whole number does not show that fractions are forbidden, so every number is a `number`.
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_PLACEHOLDERS = {"string": "example", "boolean": True, "integer": 1, "number": 1, "array": [], "object": {}}


class Example:
    def read(self, entry: Json, name: str) -> Tool:
        return Tool(name, "", _schema([entry]))

    def write(self, tool: Tool) -> Json:
        return {name: _example(child) for name, child in tool.root.children.items()}


def _schema(values: list[Any]) -> Json:
    """A schema for all the values seen in one place."""
    names = list(dict.fromkeys(_TYPES[type(value)] for value in values if value is not None))
    schema: Json = {"type": names[0] if len(names) == 1 else names} if names else {}
    if names == ["array"]:
        schema["items"] = _schema([item for value in values for item in value or []])
    if names == ["object"] and any(values):
        objects = [value for value in values if value is not None]
        keys = dict.fromkeys(key for each in objects for key in each)
        schema["properties"] = {key: _schema([each[key] for each in objects if key in each]) for key in keys}
        if required := [key for key in keys if all(each.get(key) is not None for each in objects)]:
            schema["required"] = required
    return schema


def _example(parameter: Parameter) -> Any:
    if parameter.item:
        return _elements(parameter.item)
    if parameter.children:
        return {name: _example(child) for name, child in parameter.children.items()}
    return _PLACEHOLDERS.get(next(iter(types(parameter.schema)), ""))


def _elements(item: Parameter) -> list[Any]:
    """As many elements as it takes to show each type, and which properties may be left out."""
    if len(names := types(item.schema)) > 1:
        return [_PLACEHOLDERS.get(name) for name in names]
    full = _example(item)
    if not isinstance(full, dict):
        return [] if full is None else [full]
    least = {name: value for name, value in full.items() if item.children[name].required}
    return [full] if least == full else [full, least]
