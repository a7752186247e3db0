"""Writing tools in another dialect."""

from collections.abc import Sequence

from toolkit.errors import ParamlabError
from toolkit.schema.dialects.losses import losses, worded
from toolkit.schema.dialects.reading import parse_tools
from toolkit.schema.dialects.table import DIALECTS, TOOLSET, dialect_named
from toolkit.schema.tool import Tool


def convert(tools: Sequence[Tool], to: str) -> tuple[str, list[str]]:
    """The text of a tools file in the dialect `to`, and a sentence for each thing dropped."""
    name = dialect_named(to)
    dialect = DIALECTS[name]
    tools, dropped = fitted(tools, name)
    # A tool that comes from a Cognipeer file is written back to that dialect as its author worded it.
    as_is = [dialect.has_conditions or (name == "cognipeer" and TOOLSET in tool.extra) for tool in tools]
    text = dialect.write([tool if keep else worded(tool) for tool, keep in zip(tools, as_is, strict=True)])
    try:
        read = {tool.name: tool for tool in parse_tools(text, tools[0].name).tools}
    except ParamlabError as error:
        raise ParamlabError(f"{name} cannot hold these tools, because its text would not read back: {error}") from None
    for tool in tools:
        if dialect.holds_one:
            dropped.append(f"{tool.name}: {name} has no place for the tool's name, so name the file after it.")
        dropped += losses(tool, read[tool.name], name) if tool.name in read else [f"{tool.name}: {name} drops it."]
    if name == "cognipeer":
        dropped.append("An action's `api` block is never copied: add one to each action.")
    return text, dropped


def fitted(tools: Sequence[Tool], dialect: str) -> tuple[Sequence[Tool], list[str]]:
    """As many of the tools as one file can hold, and a sentence for each of the rest."""
    if not tools:
        raise ParamlabError("a tools file needs at least one tool.")
    room = 1 if DIALECTS[dialect].holds_one else len(tools)
    return tools[:room], [f"{tool.name}: {dialect} holds one tool, so this one is dropped." for tool in tools[room:]]
