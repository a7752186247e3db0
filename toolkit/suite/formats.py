"""The file formats of samples. Each reads records, and writes changed ones back where they stand."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import yaml

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import decode, parse_json, parse_yaml, to_json
from toolkit.files.disk import encode
from toolkit.files.outline import next_value
from toolkit.files.parse import JSON, YamlLoader, plain_json
from toolkit.files.rebase import Rearranged, refilled
from toolkit.files.splice import spliced
from toolkit.schema.offer import HOLD_VALUES
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite import table, table_writing
from toolkit.suite.cells import BOOLEANS, typed
from toolkit.suite.logs import format_of, not_read
from toolkit.suite.sample import Change, Changes
from toolkit.suite.spreadsheet import Delimited, Workbook

Records = Iterator[tuple[str, Any]]  # each with its line or row. One that cannot be read is a `ParamlabError`.

_TEXT_KEYS = ("id", "group", "messages", "content", "note")


class Format(NamedTuple):
    read: Callable[[bytes, Sequence[Tool]], Records]
    write: Callable[[bytes, Changes], bytes]


def format_named(name: str) -> Format:
    suffix = PurePath(name).suffix.lower()
    refuse_unknown([suffix], FORMATS, "file type")
    return FORMATS[suffix]


def read_records(name: str, data: bytes) -> list[Any]:
    with located(name):
        refuse_unknown([PurePath(name).suffix.lower()], [".jsonl", ".json", ".yaml", ".yml"], "file type")
        records = list(format_named(name).read(data, ()))
        for place, record in records:
            if isinstance(record, ParamlabError):
                raise ParamlabError(f"{place}: {record}")
    return [record for _, record in records]


def lenient_text(data: bytes) -> str:
    """A byte that is not UTF-8 is left for `json_record`, so that it spoils only its own line."""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, "surrogateescape") if encoding.startswith("utf-8") else decode(data)


def json_record(text: str, line: int) -> tuple[str, Any]:
    place = f"line {line}"
    if not text.isascii() and re.search("[\udc80-\udcff]", text):
        return place, ParamlabError("the text is not UTF-8. Save the file with the UTF-8 encoding.")
    try:
        return place, parse_json(text, line)
    except ParamlabError as error:
        return place, ParamlabError(re.sub(r"^line", "at line", str(error).removeprefix(f"{place}: ")))


def _lines(data: bytes) -> tuple[list[str], list[int]]:
    """A JSONL file's lines, and the indexes of those that hold a record."""
    lines = re.split(r"\r\n|\r|\n", lenient_text(data))
    return lines, [
        index for index, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(("//", "#"))
    ]


def _read_jsonl(data: bytes, tools: Sequence[Tool]) -> Records:
    lines, indexes = _lines(data)
    for index in indexes:
        if index == indexes[0] and lines[index].strip() in ("[", "{"):
            raise ParamlabError(f"line {index + 1}: a .jsonl file has one whole object a line. Name this file .json.")
        yield json_record(lines[index], index + 1)


def _write_jsonl(data: bytes, changes: Changes) -> bytes:
    lines, indexes = _lines(data)

    def entry(change: Change) -> tuple[int | None, str]:
        if change.number is None:
            return None, to_json(change.after)
        line = lines[index := indexes[change.number]]
        return index, line if change.before is change.after else spliced(line, change.made_to(parse_json(line)))

    filled = refilled(lines if lines[-1] else lines[:-1], set(indexes), list(map(entry, changes.records)))
    line_break = "\r\n" if "\r\n" in decode(data) else "\n"
    return encode("".join(line + line_break for _, line in filled), like=data)


def _read_json(data: bytes, tools: Sequence[Tool]) -> Records:
    text = decode(data)
    if not isinstance(records := parse_json(text), list):
        cause = not_read(records) if format_of(records) else "the file must hold a list, in square brackets."
        raise ParamlabError(f"line 1: {cause}")
    text, line, start = plain_json(text), 1, 0
    end = text.index("[") + 1
    for record in records:
        previous, start = start, next_value(text, end)
        line, end = line + text.count("\n", previous, start), JSON.raw_decode(text, start)[1]
        yield f"line {line}", record


def _write_list(parse: Callable[[str], Any], blank: str, data: bytes, changes: Changes) -> bytes:
    text = decode(data) or blank
    theirs = parse(text)
    entries = [
        (each.number, each.after if each.number is None else each.made_to(theirs[each.number]))
        for each in changes.records
    ]
    return encode(spliced(text, Rearranged(entries)), like=data)


class _Bare(NamedTuple):
    """A YAML value with no quotes, whose type the schema may know better."""

    text: str
    value: Any


class _SampleLoader(YamlLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        return _Bare(node.value, value) if isinstance(node, yaml.ScalarNode) and not node.style else value

    def construct_document(self, node: yaml.Node) -> Any:
        lines = [item.start_mark.line + 1 for item in node.value] if isinstance(node, yaml.SequenceNode) else None
        return lines, super().construct_document(node)


def _read_yaml(data: bytes, tools: Sequence[Tool]) -> Records:
    lines, records = parse_yaml(decode(data), _SampleLoader) or ([], [])
    if lines is None:
        raise ParamlabError("the file must hold a list, with `- ` before each entry.")
    roots = {tool.name: tool.root for tool in tools}
    for line, record in zip(lines, records, strict=True):
        try:
            settled = _settled(record, None, roots)
        except ParamlabError as error:
            settled = error
        if isinstance(settled, dict) and "results" in settled:
            settled["results"] = _as_typed(record)["results"]
        yield f"line {line}", settled


def _as_typed(node: Any) -> Any:
    """A result has no schema, and its `id` is not the sample's, so YAML's own types hold."""
    if isinstance(node, list):
        return list(map(_as_typed, node))
    if isinstance(node, dict):
        return {_settled(name, None, {}, "id"): _as_typed(value) for name, value in node.items()}
    return node.value if isinstance(node, _Bare) else node


def _settled(node: Any, parameter: Parameter | None, roots: dict[str, Parameter], key: str = "") -> Any:
    if isinstance(node, _Bare):
        if node.value is not None and parameter and parameter.type in ("string", "integer", "number", "boolean"):
            return typed(node.text, parameter)
        if key == "skip":
            return BOOLEANS.get(node.text.casefold(), node.value)
        return node.text if key in _TEXT_KEYS and node.value is not None else node.value
    if isinstance(node, list):
        inner = parameter.item if parameter and key != "$any_of" else parameter
        return [_settled(each, inner, roots) for each in node]
    if not isinstance(node, dict):
        return node
    settled = {_settled(name, None, roots, "id"): value for name, value in node.items()}
    for name, value in settled.items():
        if parameter:
            inner = parameter if name in HOLD_VALUES else parameter.children.get(name)
        else:
            inner = roots.get(str(_settled(settled.get("tool"), None, roots))) if name == "arguments" else None
        settled[name] = _settled(value, inner, roots, name)
    return settled


def _table(opened: Callable[[bytes], Delimited | Workbook]) -> Format:
    def read(data: bytes, tools: Sequence[Tool]) -> Records:
        sheet = opened(data)
        return ((f"row {index + 1}", record) for index, record in table.records(sheet.rows, sheet.delimiter, tools))

    def write(data: bytes, changes: Changes) -> bytes:
        sheet = opened(data)
        return sheet.holding(*table_writing.rewritten(sheet.rows, sheet.delimiter, changes))

    return Format(read, write)


_YAML = Format(_read_yaml, partial(_write_list, parse_yaml, ""))
FORMATS = {
    ".jsonl": Format(_read_jsonl, _write_jsonl),
    ".json": Format(_read_json, partial(_write_list, parse_json, "[]\n")),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".csv": _table(partial(Delimited, usual=",")),
    ".tsv": _table(partial(Delimited, usual="\t")),
    ".xlsx": _table(Workbook),
}
