"""Writing tools in a dialect, and naming what it could not express, which is found by reading the text back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, copied
from toolkit.files.rebase import Renamed
from toolkit.schema.dialects.catalog import DIALECTS, TOOLSET, dialect_named
from toolkit.schema.dialects.openapi import OpenApi
from toolkit.schema.dialects.source import Source, parse_tools
from toolkit.schema.keywords import listed, parts, subschemas
from toolkit.schema.strict import spell_out_conditions
from toolkit.schema.tool import Parameter, Tool, find, in_words, needed_when
from toolkit.schema.variant import Variant

# These are compared through the parameters that they make up.
_STRUCTURE = ("properties", "required", "$defs", "definitions")


def convert(tools: Sequence[Tool], to: str) -> tuple[str, list[str]]:
    """The text of a tools file in the dialect `to`, and a sentence for each thing dropped."""
    name = dialect_named(to)
    dialect = DIALECTS[name]
    tools, dropped = _fitted(tools, name)
    # A tool that comes from a Cognipeer file goes back to that dialect as its author worded it.
    as_is = [dialect.has_conditions or (name == "cognipeer" and TOOLSET in tool.extra) for tool in tools]
    text = dialect.write([tool if keep else _worded(tool) for tool, keep in zip(tools, as_is, strict=True)])
    with located(f"{name} cannot hold these tools, because its text would not read back"):
        read = {tool.name: tool for tool in parse_tools(text, tools[0].name).tools}
    for tool in tools:
        if dialect.holds_one:
            dropped.append(f"{tool.name}: {name} has no place for the tool's name, so name the file after it.")
        dropped += _losses(tool, read.get(tool.name), name)
    if name == "cognipeer":
        dropped.append("An action's `api` block is never copied: add one to each action.")
    return text, dropped


def written_back(source: Source, tools: Sequence[Tool], name: str) -> Source:
    """The source holding as much of these tools as it can. `name` is for a tool that it gives none."""
    tools = _fitted(tools, source.dialect)[0]
    text = source.edited([_worded(tool) for tool in tools] if source.dialect == "ago" else tools)
    with located(f"{source.dialect} cannot hold this edit, because it would not read back"):
        return parse_tools(text, name)


def adopted(source: Source, variant: Variant) -> tuple[Source, list[str]]:
    """The source with a variant's edits made in it, and a sentence for each thing that it could not hold."""
    edits = dict(variant.edits)
    for path, edit in edits.items():
        if "rename" in edit:
            edits[path] = edit | {"rename": Renamed(edit["rename"], was=find(source.tools, path)[1].name)}
    tools = replace(variant, edits=edits).apply(source.tools)
    new = written_back(source, tools, source.name)
    losses = list(not_held(tools, new))
    if variant.system is not None:
        losses.append("(system): a tools file has no place for it. Set that prompt yourself.")
    return new, losses


def not_held(tools: Sequence[Tool], source: Source) -> list[str]:
    """A sentence for each way in which the source's tools would tell a model something else than these."""
    if isinstance(source, OpenApi):
        return source.not_held(tools)
    read, lost = {tool.name: tool for tool in source.tools}, []
    for tool in tools:
        got = read.get(tool.name)
        if not got or not (tool.written() == got.written() or _meaning(tool) == _meaning(got)):
            losses = list(_losses(replace(tool, extra={}), got, source.dialect))
            lost += losses or [f"{tool.name}: {source.dialect} would alter it."]
        elif list(tool.paths) != list(got.paths):
            lost.append(f"{tool.name}: {source.dialect} would put its parameters in another order.")
    if not lost and list(read) != [tool.name for tool in tools]:
        lost.append("Each tool stays in its group, so their order would differ.")
    return lost


def _meaning(tool: Tool) -> Any:
    """A tool, less the differences of spelling that a dialect may bring."""
    root = copied(tool.parameters)
    for schema in subschemas(root):
        for keyword in ("required", "type"):
            if isinstance(schema.get(keyword), list):
                schema[keyword] = sorted(map(str, schema[keyword]))
        if isinstance(schema.get("description"), str):
            schema["description"] = schema["description"].strip()
        for keyword in ("required", "description", "properties"):
            if not schema.get(keyword):
                schema.pop(keyword, None)
    return tool.description.strip(), {"type": "object"} | root


def _fitted(tools: Sequence[Tool], dialect: str) -> tuple[Sequence[Tool], list[str]]:
    """As many of the tools as one file can hold, and a sentence for each of the rest."""
    if not tools:
        raise ParamlabError("a tools file needs at least one tool.")
    room = 1 if dialect in DIALECTS and DIALECTS[dialect].holds_one else len(tools)
    return tools[:room], [f"{tool.name}: {dialect} holds one tool, so this one is dropped." for tool in tools[room:]]


def _worded(tool: Tool) -> Tool:
    """The tool with its conditions in its parameters' descriptions too."""
    root = copied(tool.parameters)
    spell_out_conditions(root)
    return replace(tool, parameters=root)


def _losses(wanted: Tool, got: Tool | None, dialect: str) -> Iterator[str]:
    if not got:
        yield f"{wanted.name}: {dialect} would hold no tool of this name."
        return
    if got.description.strip() != wanted.description.strip():
        yield f"{wanted.name}: {dialect} drops the tool's description."
    if fields := [key for key in wanted.extra if key not in got.extra]:
        yield f"{wanted.name}: {dialect} drops the tool's {_listing(fields)}."
    if wanted.parameters != got.parameters:
        try:
            yield from (f"{path}: {dialect} {loss}." for path, loss in _compared(wanted, wanted.root, got, got.root))
        except ParamlabError as error:  # the schema is past a limit
            yield str(error)


def _compared(tool: Tool, wanted: Parameter, read: Tool, got: Parameter) -> Iterator[tuple[str, str]]:
    ours, theirs = _keywords(tool, wanted), _keywords(read, got)
    described = got.description.startswith(wanted.description.strip())
    if wanted.keys and not wanted.path.endswith("[]"):
        for condition in needed_when(tool, wanted):
            if in_words(condition) in got.description and in_words(condition) not in wanted.description:
                yield wanted.path, f"has no conditions, so the description says: {in_words(condition)[:-1]}"
        if wanted.required != got.required:
            yield wanted.path, f"cannot mark it as {'required' if wanted.required else 'optional'}"
    changed = [key for key in ours if ours[key] != theirs.get(key, ...) and not (key == "description" and described)]
    if "type" in changed and "type" in theirs:
        changed.remove("type")
        yield wanted.path, f"changes the type from {_listing(ours['type'])} to {_listing(theirs['type'])}"
    if changed := [key for key in changed if not (key == "items" and got.item)]:
        yield wanted.path, f"drops {_listing(changed)}"
    if wanted.item and got.item:
        yield from _compared(tool, wanted.item, read, got.item)
        return
    for name, child in wanted.children.items():
        if name in got.children:
            yield from _compared(tool, child, read, got.children[name])
        else:
            yield child.path, "drops this parameter"


def _keywords(tool: Tool, parameter: Parameter) -> Json:
    keywords = {key: value for key, value in parameter.schema.items() if key not in _STRUCTURE}
    schemas = list(parts(tool.parameters, parameter.raw))
    if "type" in keywords:
        nullable = any({"type": "null"} in listed(schema, "anyOf") + listed(schema, "oneOf") for schema in schemas)
        names = (listed(keywords, "type") or [keywords["type"]]) + ["null"] * nullable
        keywords["type"] = sorted(set(map(str, names)))
    if listed(keywords, "enum"):  # whether it may be null is for the type to say
        keywords["enum"] = [value for value in keywords["enum"] if value is not None]
    if undeclared := [n for schema in schemas for n in listed(schema, "required") if str(n) not in parameter.children]:
        keywords["required"] = undeclared
    return keywords


def _listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
