"""Payload templates with `{{properties.a.b}}` placeholders. They are filled in, never evaluated."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.files import Json, parse_json, to_json
from toolkit.schema.tool import Parameter, Tool

_PLACEHOLDER = re.compile(r"\{\{\s*+properties((?:\.[^.\[\]{}]++|\[[0-9]++\])*+)\s*+\}\}")
_STEP = re.compile(r"[^.\[\]\s](?:[^.\[\]]*[^.\[\]\s])?")
_INDEX = re.compile(r"[0-9]{1,9}")


def templates(setting: Any, tools: Sequence[Tool]) -> Json:
    """Each tool's template. A suite of one tool may give the template alone."""
    names = [tool.name for tool in tools]
    if setting is None:
        return {}
    if len(names) == 1 and not (isinstance(setting, dict) and list(setting) == names):
        setting = {names[0]: setting}
    if not isinstance(setting, dict):
        raise ParamlabError("put each template under the name of its tool.")
    refuse_unknown(setting, names, "tool")
    return {name: parse_json(template) if _is_pasted_json(template) else template for name, template in setting.items()}


def _is_pasted_json(template: Any) -> bool:
    return isinstance(template, str) and bool(re.match(r'\s*\{\s*"', template))


def render(template: Any, arguments: Json) -> Any:
    """Fill a template. A placeholder that is a whole string keeps its value's type, and is null if there is none."""

    def in_text(match: re.Match[str]) -> str:
        value = _value(arguments, match)
        return "" if value is None else value if isinstance(value, str) else to_json(value)

    def fill(text: str) -> Any:
        whole = _PLACEHOLDER.fullmatch(text)
        return _value(arguments, whole) if whole else _PLACEHOLDER.sub(in_text, text)

    return _map_text(template, fill)


def unknown_placeholders(template: Any, tool: Tool) -> list[str]:
    """What is in double braces and names no parameter. Other namespaces are the platform's own, and pass."""
    texts: list[str] = []
    _map_text(template, texts.append)
    unknown = []
    for written in re.findall(r"\{\{[^{}]*\}\}", "\n".join(texts)):
        match = _PLACEHOLDER.fullmatch(written)
        if _parameters(tool, match) is None if match else re.match(r"\{\{\s*(?i:prop|[\w-]+\s*\})", written):
            unknown.append(written)
    return list(dict.fromkeys(unknown))


def renamed(template: Any, tool: Tool, renames: Mapping[str, str]) -> Any:
    def rewrite(match: re.Match[str]) -> str:
        along = iter(_parameters(tool, match) or [])

        def new_name(step: re.Match[str]) -> str:
            parameter = next(along, None)
            return renames.get(parameter.path, step[0]) if parameter else step[0]

        return match[0].replace(f"properties{match[1]}", f"properties{_STEP.sub(new_name, match[1])}", 1)

    return _map_text(template, lambda text: _PLACEHOLDER.sub(rewrite, text))


def _map_text(template: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(template, dict):
        return {key: _map_text(value, change) for key, value in template.items()}
    if isinstance(template, list):
        return [_map_text(value, change) for value in template]
    return change(template) if isinstance(template, str) else template


def _steps(match: re.Match[str]) -> list[str]:
    return _STEP.findall(match[1])


def _value(value: Any, match: re.Match[str]) -> Any:
    for step in _steps(match):
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _parameters(tool: Tool, match: re.Match[str]) -> list[Parameter] | None:
    """The parameter at each step of a placeholder, or None if the schema lacks one."""
    along, here = [], tool.root
    for step in _steps(match):
        if here.keys and here.type in ("object", "") and not here.children:  # free-form: anything may be inside
            break
        below = (here.item if _INDEX.fullmatch(step) else None) if here.item else here.children.get(step)
        if below is None:
            return None
        along.append(here := below)
    return along
