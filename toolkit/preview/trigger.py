"""Payload templates, and the `{{properties.a.b}}` placeholders in them. Nothing in one is ever evaluated."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.files import Json, parse_json, to_json
from toolkit.schema.tool import Parameter, Tool

PLACEHOLDER = re.compile(r"\{\{\s*+properties(?P<steps>(?:\.[^.\[\]{}]++|\[[0-9]++\])*+)\s*+\}\}")
_STEP = re.compile(r"[^.\[\]\s](?:[^.\[\]]*[^.\[\]\s])?")  # a name or an index, without the spaces around it
_INDEX = re.compile(r"[0-9]{1,9}")
_SECRET = r"token(?!s)|secret|passw|credential|authoriz|auth\b|(?:api|access|private).?key|signature|cookie"
_SECRET_NAME = re.compile(f"headers|{_SECRET}", re.I)
_SECRET_IN_TEXT = re.compile(rf"""((?:{_SECRET}|\bkey)=|\bBearer +|://[^/:@\s]+:(?=[^/@\s]+@))[^\s&@"'{{]+""", re.I)
_ANY_PLACEHOLDER = re.compile(r"(\{\{[^{}]*\}\})")
_HIDDEN = "[hidden]"


def templates(setting: Any, tools: Sequence[Tool]) -> Json:
    """Each tool's template. A suite of one tool may give the template alone."""
    if setting is None:
        return {}
    by_tool = {tools[0].name: setting} if stands_alone(setting, tools) else setting
    if not isinstance(by_tool, dict):
        raise ParamlabError("put each template under the name of its tool.")
    refuse_unknown(by_tool, [tool.name for tool in tools], "tool")
    pasted = {name: text for name, text in by_tool.items() if isinstance(text, str) and re.match(r'\s*\{\s*"', text)}
    return by_tool | {name: parse_json(text) for name, text in pasted.items()}


def without_secrets(setting: Any, tools: Sequence[Tool]) -> Any:
    """The setting less what is typed in its headers, or under a name such as `api_key`. Placeholders stay."""
    try:
        by_tool = templates(setting, tools)
    except ParamlabError:  # there is no telling what it holds
        return None
    hidden = {name: _hidden(template) for name, template in by_tool.items()}
    return setting if hidden == by_tool else hidden


def _hidden(value: Any, is_secret: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(each, is_secret or bool(_SECRET_NAME.search(key))) for key, each in value.items()}
    if isinstance(value, list):
        return [_hidden(each, is_secret) for each in value]
    if not is_secret:
        return _SECRET_IN_TEXT.sub(rf"\1{_HIDDEN}", value) if isinstance(value, str) else value
    pieces = _ANY_PLACEHOLDER.split(value if isinstance(value, str) else to_json(value))
    return "".join(piece if place % 2 or not piece else _HIDDEN for place, piece in enumerate(pieces))


def render(template: Any, arguments: Json) -> Any:
    """Fill a template. A placeholder that is a whole string keeps its value's type, and is null if there is none."""

    def in_text(placeholder: re.Match[str]) -> str:
        value = value_at(arguments, _STEP.findall(placeholder["steps"]))
        if value is None:
            return ""
        return value if isinstance(value, str) else to_json(value)

    def filled(text: str) -> Any:
        whole = PLACEHOLDER.fullmatch(text)
        return value_at(arguments, _STEP.findall(whole["steps"])) if whole else PLACEHOLDER.sub(in_text, text)

    return map_text(template, filled)


def renamed(setting: Any, tools: Sequence[Tool], names: Mapping[str, str]) -> Any:
    """The setting, in the shape that it was written, given the new name at each old path."""

    def rewritten(template: Any, tool: Tool) -> Any:
        return map_text(template, lambda text: PLACEHOLDER.sub(lambda each: _renamed(each, tool, names), text))

    if stands_alone(setting, tools):
        return rewritten(setting, tools[0])
    by_name = {tool.name: tool for tool in tools}
    return {names[name]: rewritten(setting[name], by_name[name]) for name in templates(setting, tools)}


def map_text(template: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(template, dict):
        return {key: map_text(value, change) for key, value in template.items()}
    if isinstance(template, list):
        return [map_text(value, change) for value in template]
    return change(template) if isinstance(template, str) else template


def parameters_along(placeholder: re.Match[str], tool: Tool) -> list[Parameter] | None:
    """The parameter at each step of a placeholder, or None if the schema lacks one."""
    along, here = [], tool.root
    for step in _STEP.findall(placeholder["steps"]):
        if here.keys and here.type in ("object", "") and not here.children:  # free-form: anything may be inside
            break
        if here.item and _INDEX.fullmatch(step):
            here = here.item
        elif not here.item and step in here.children:
            here = here.children[step]
        else:
            return None
        along.append(here)
    return along


def value_at(value: Any, steps: Iterable[str]) -> Any:
    for step in steps:
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _renamed(placeholder: re.Match[str], tool: Tool, names: Mapping[str, str]) -> str:
    along = iter(parameters_along(placeholder, tool) or [])

    def new_name(step: re.Match[str]) -> str:
        parameter = next(along, None)
        return names.get(parameter.path, step[0]) if parameter else step[0]

    steps = placeholder["steps"]
    return placeholder[0].replace(f"properties{steps}", f"properties{_STEP.sub(new_name, steps)}", 1)


def stands_alone(setting: Any, tools: Sequence[Tool]) -> bool:
    return len(tools) == 1 and not (isinstance(setting, dict) and list(setting) == [tools[0].name])
