"""Reading a tools file in any dialect."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError, located
from toolkit.files import decode, read_bytes
from toolkit.schema.dialects import ago
from toolkit.schema.dialects.recognition import Slot, slots
from toolkit.schema.dialects.source import Source
from toolkit.schema.tool import Tool

BOM = "\ufeff"
_NO_TOOLS = "it holds no tools. The plainest form is a JSON list of {name, description, parameters}."


@dataclass(frozen=True)
class ToolsFile:
    tools: tuple[Tool, ...]
    dialect: str
    text: str = field(repr=False)  # may hold bearer tokens
    prompt: str | None = None  # the body of a Latitude file
    name: str = "tool"  # of a tool whose dialect gives it none


def read_tools(path: Path) -> ToolsFile:
    data = read_bytes(path)
    with located(path):
        return parse_tools(decode(data), path.absolute().parent.name if path.stem == "tools" else path.stem)


def parse_tools(text: str, name: str = "tool") -> ToolsFile:
    """The tools in a text, whose dialect is recognised from its content."""
    text = text.removeprefix(BOM)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    source = Source.of(text)
    if (source.fragment or not source.json) and not source.rest and ago.recognises(text):
        dialect, tools = "ago", ago.read(text, name)
    else:
        dialect, tools = _read_document(source, name)
    [(commonest, times)] = Counter(tool.name for tool in tools).most_common(1)
    if times > 1:
        raise ParamlabError(f"{times} tools are named {commonest!r}. Give each its own name.")
    return ToolsFile(tuple(tools), dialect, text, source.prompt, name)


def _read_document(source: Source, name: str) -> tuple[str, list[Tool]]:
    if source.data.lstrip().startswith("```"):
        raise ParamlabError("the tools are inside a Markdown code fence. Remove the lines that start with ```.")
    document = source.parse()
    found = list(slots(document)) if document and isinstance(document, dict | list) else []
    tools = [_read_slot(slot, name, source, document) for slot in found]
    dialects = [slot.recognise()[0] for slot in found]
    if not tools or (dialects == ["example"] and not source.json):  # nearly any text is YAML
        raise ParamlabError(_NO_TOOLS)
    return next((dialect for dialect in dialects if dialect != "plain"), "plain"), tools


def _read_slot(slot: Slot, name: str, source: Source, document: Any) -> Tool:
    try:
        return slot.read(name)
    except ParamlabError as error:
        entry = next(iter(slot.entry.values())) if slot.keyed else slot.entry
        start = next((node.start for node in source.outline(document).walk() if node.value is entry), 0)
        line = source.data.count("\n", 0, start) + 1
        raise ParamlabError(f"line {line}: {error}") from None
