"""The file formats that samples are read from and written to."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import yaml

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import (
    JSON,
    MAX_FILE_BYTES,
    YamlLoader,
    decode,
    parse_json,
    parse_yaml,
    plain_json,
    read_bytes,
    to_json,
    to_yaml,
)
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite import workbook
from toolkit.suite.cells import BOOLEANS, as_text, typed
from toolkit.suite.chat_log import drafts, is_logged
from toolkit.suite.sample import Sample
from toolkit.suite.table import Row, Table, header_index, to_rows

Records = Iterator[tuple[str, Any]]  # each with its line or row


def read_samples(path: Path | str, tools: Sequence[Tool], data: bytes | None = None) -> list[Sample]:
    """The samples in a file, or in the `data` of an upload of that name. A chat log gives drafts."""
    name, data = str(path), read_bytes(Path(path)) if data is None else data
    samples, logged = [], set()
    with located(name):
        for place, record in _format(name).read(data, tools):
            with located(place):
                for each in drafts(record) if is_logged(record) else [record]:
                    if each is record or repr(each) not in logged:  # logs repeat themselves
                        logged.add("" if each is record else repr(each))
                        samples.append(Sample.of(each, f"{name}: {place}"))
    return samples


def read_records(name: str, data: bytes) -> list[Any]:
    with located(name):
        refuse_unknown([PurePath(name).suffix.lower()], [".jsonl", ".json", ".yaml", ".yml"], "file type")
        return [record for _, record in _format(name).read(data, ())]


def write_samples(name: str, samples: Sequence[Sample], tools: Sequence[Tool], before: bytes = b"") -> bytes:
    """The file's new content. `before` is its present content, whose layout a table keeps."""
    written = _format(name).write(samples, tools, before)
    return written if isinstance(written, bytes) else written.encode(errors="backslashreplace")


def _read_jsonl(data: bytes, tools: Sequence[Tool]) -> Records:
    for number, line in enumerate(re.split(r"\r\n|\r|\n", decode(data)), 1):
        if line.strip() and not line.lstrip().startswith(("//", "#")):
            yield f"line {number}", parse_json(line, number)


def _read_json(data: bytes, tools: Sequence[Tool]) -> Records:
    text = plain_json(decode(data))
    records = parse_json(text)
    if not isinstance(records, list):
        raise ParamlabError("the file must hold a list, in square brackets.")
    line, start, end = 1, 0, text.index("[") + 1
    for record in records:
        previous, start = start, _GAP.match(text, end).end()  # type: ignore[union-attr]
        line, end = line + text.count("\n", previous, start), JSON.raw_decode(text, start)[1]
        yield f"line {line}", record


_GAP = re.compile(r"[\s,]*")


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
        with located(f"line {line}"):
            settled = _settled(record, None, roots)
        yield f"line {line}", settled


def _settled(node: Any, parameter: Parameter | None, roots: dict[str, Parameter], key: str = "") -> Any:
    if isinstance(node, _Bare):
        if node.value is not None and parameter and parameter.type in ("string", "integer", "number", "boolean"):
            return typed(node.text, parameter)
        if key == "skip":
            return BOOLEANS.get(node.text.casefold(), node.value)
        return node.text if key in ("id", "messages", "content", "note") and node.value is not None else node.value
    if isinstance(node, list):
        inner = parameter.item if parameter and key != "$any_of" else parameter
        return [_settled(each, inner, roots) for each in node]
    if not isinstance(node, dict):
        return node
    settled = {_settled(name, None, roots, "id"): value for name, value in node.items()}
    for name, value in settled.items():
        if parameter:
            holds_values = name in ("$any_of", "$optional", "$exact", "$unordered")
            inner = parameter if holds_values else parameter.children.get(name)
        else:
            inner = roots.get(str(_settled(settled.get("tool"), None, roots))) if name == "arguments" else None
        settled[name] = _settled(value, inner, roots, name)
    return settled


def _split(data: bytes, usual: str) -> tuple[list[list[str]], str]:
    """A text table's rows and separator: the separator under which it has a header."""
    text = decode(data)
    csv.field_size_limit(MAX_FILE_BYTES)
    for delimiter in (usual, *",;\t|"):
        if (
            header_index(list(csv.reader(text[:20_000].splitlines(), delimiter=delimiter, skipinitialspace=True)))
            is not None
        ):
            break
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise ParamlabError(f"row {len(rows) + 1}: its quotes do not pair up ({error}).") from None
    return rows, delimiter


def _read_table(rows: Sequence[Row], tools: Sequence[Tool], delimiter: str) -> Records:
    if (start := header_index(rows)) is None:
        raise ParamlabError("row 1: no header names a `message` column. Add one, for what the user says.")
    with located(f"row {start + 1}"):
        table = Table(rows[start], tools)
    habits = table.habits(rows[start + 1 :], delimiter)
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if row != rows[start] and any(as_text(cell).strip() for cell in row):
            with located(f"row {number}"):
                record = table.read(row, habits)
            yield f"row {number}", record


class _Format(NamedTuple):
    read: Callable[[bytes, Sequence[Tool]], Records]
    write: Callable[[Sequence[Sample], Sequence[Tool], bytes], str | bytes]


def _text_table(usual: str) -> _Format:
    def read(data: bytes, tools: Sequence[Tool]) -> Records:
        rows, delimiter = _split(data, usual)
        return _read_table(rows, tools, delimiter)

    def write(samples: Sequence[Sample], tools: Sequence[Tool], before: bytes) -> str:
        rows, delimiter = _split(before, usual) if before else ([], usual)
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(
            [*rows[: header_index(rows)], *to_rows(samples, tools, delimiter)]
        )
        return "\ufeff" + text.getvalue()  # without the mark, Excel misreads UTF-8

    return _Format(read, write)


_YAML = _Format(_read_yaml, lambda samples, *_: to_yaml([sample.written() for sample in samples]))
FORMATS = {
    ".jsonl": _Format(_read_jsonl, lambda samples, *_: "".join(f"{to_json(each.written())}\n" for each in samples)),
    ".json": _Format(_read_json, lambda samples, *_: to_json([each.written() for each in samples], 2) + "\n"),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".csv": _text_table(","),
    ".tsv": _text_table("\t"),
    ".xlsx": _Format(
        lambda data, tools: _read_table(workbook.read(data), tools, ","),
        lambda samples, tools, before: workbook.written(to_rows(samples, tools, ","), before),
    ),
}


def _format(name: str) -> _Format:
    suffix = PurePath(name).suffix.lower()
    refuse_unknown([suffix], FORMATS, "file type")
    return FORMATS[suffix]
