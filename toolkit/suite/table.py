"""Samples as a table: a row for each sample, a column for each parameter."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json, parse_json
from toolkit.schema.tool import Tool, candidates
from toolkit.suite.cells import BOOLEANS, Conventions, as_text, refuse_damaged, typed
from toolkit.suite.sample import NAME_LISTS

Row = list[Any]
FIXED = ("id", "message", "tool", "ask", "tags")
# These yield to a parameter of a like name; with a `$` in front they never do.
_EXTRA = ("messages", "expect", "proposed", "source", "skip", "note", "vars", "group", "offer", "results", "draft")
_JSON = ("messages", "expect", "proposed", "vars", "results")


def _loose(name: Any) -> str:
    return re.sub(r"[\s_-]+", "", as_text(name)).casefold()


def header_index(rows: Sequence[Row]) -> int | None:
    """The first row that names the message column. Rows above it are titles."""
    names = {"message", "messages", "$messages", "vars", "$vars"}
    return next((index for index, row in enumerate(rows[:50]) if names & set(map(_loose, row))), None)


def records(rows: Sequence[Row], delimiter: str, tools: Sequence[Tool]) -> Iterator[tuple[int, Json | ParamlabError]]:
    """Each sample in the form that it has in a JSON file, or why it cannot be read, with the index of its row."""
    if (start := header_index(rows)) is None:
        raise ParamlabError("row 1: no header names a `message` column. Add one, for what the user says.")
    with located(f"row {start + 1}"):
        table = Table(rows[start], tools)
    conventions = table.conventions(rows[start + 1 :], delimiter)
    for index in sample_rows(rows, start):
        try:
            yield index, table.read(rows[index], conventions)
        except ParamlabError as error:
            yield index, error


def sample_rows(rows: Sequence[Row], header: int) -> list[int]:
    """The indexes of the rows below the header that are neither empty nor the header again."""
    below = enumerate(rows[header + 1 :], header + 1)
    return [index for index, row in below if row != rows[header] and any(as_text(cell).strip() for cell in row)]


class Table:
    def __init__(self, header: Row, tools: Sequence[Tool]) -> None:
        self.tools = tools
        self._paths: dict[str, set[str]] = {}
        for tool in tools:
            for path in (path for path in tool.paths if path != tool.name and "[]" not in path):
                for spelling in (path, path.removeprefix(f"{tool.name}.")):
                    self._paths.setdefault(_loose(spelling), set()).add(spelling)
        self.columns = [self._column(as_text(name).strip()) for name in header]
        if twice := [name for name in self.columns if name and self.columns.count(name) > 1]:
            raise ParamlabError(f"the column {twice[0].lstrip('$')!r} is there twice.")
        self._parameters = {
            column: {tool.name: parameter for tool, parameter in candidates(tools, column)}
            for column in self.columns
            if column and not column.startswith("$")
        }

    def _column(self, name: str) -> str:
        """A path, `$` and a sample's key, or "" for a column with no name."""
        loose = _loose(name)
        paths = self._paths.get(loose, set())
        is_extra = loose.lstrip("$") in _EXTRA and (
            name[0] == "$" or not get_close_matches(loose, self._paths, cutoff=0.8)
        )
        if loose in FIXED or is_extra:
            return f"${loose.lstrip('$')}"
        if not name or name in paths or len(paths) == 1:
            return name if not name or name in paths else min(paths)
        known = [*FIXED, *(path for paths in self._paths.values() for path in paths)]
        raise ParamlabError(f"unknown column {name!r}. {suggest(name, known)} For remarks, name a column `$note`.")

    def holds(self, heading: str) -> list[str]:
        """What a column of this heading would hold: `$` and a sample's key, or each tool's parameter of that path."""
        try:
            column = self._column(heading.strip()).replace("$messages", "$message")
        except ParamlabError:
            return []
        return [column] if column.startswith("$") else [found.path for _, found in candidates(self.tools, column)]

    def conventions(self, rows: Sequence[Row], delimiter: str) -> Conventions:
        cells = (
            (cell, parameter)
            for row in rows
            for column, cell in zip(self.columns, row, strict=False)
            for parameter in self._parameters.get(column, {}).values()
        )
        return Conventions.of(cells, delimiter)

    def read(self, row: Row, conventions: Conventions) -> Json:
        """The sample in a row, in the form that it has in a JSON file."""
        filled = {index: cell for index, cell in enumerate(row) if as_text(cell).strip()}
        if damaged := [cell for cell in row if isinstance(cell, ParamlabError)]:
            raise damaged[0]
        self._refuse_ragged(len(row), filled.keys())
        self._refuse_shifted(row)
        cells = {self.columns[index]: cell for index, cell in filled.items()}
        data: Json = {column[1:]: as_text(cells.pop(column)) for column in list(cells) if column.startswith("$")}
        tool, is_draft = data.pop("tool", "").strip(), BOOLEANS.get(data.pop("draft", "").strip().casefold())
        for key in data:
            data[key] = sample_field(key, data[key])
        if "message" in data:
            data["messages"] = data.pop("message")
        has_labels = "$tool" in self.columns or self._parameters
        if data.get("ask") or "expect" in data or is_draft or not has_labels:
            if cells and not data.get("ask"):
                raise ParamlabError("it has parameter values, and also `$expect` or `$draft`. Keep one.")
            return data
        if "$tool" not in self.columns:
            if len(self.tools) > 1:
                raise ParamlabError("the suite has several tools, so the table needs a `tool` column.")
            needs_nothing = not any(child.required for child in self.tools[0].root.children.values())
            tool = self.tools[0].name if cells or needs_nothing else ""
        if cells and not tool:
            raise ParamlabError("it has parameter values, but its empty `tool` cell means no call. Name the tool.")
        return data | {
            "expect": [{"tool": tool, "arguments": self._arguments(tool, cells, conventions)}] if tool else []
        }

    def _refuse_ragged(self, length: int, filled: Collection[int]) -> None:
        width = max(index for index, column in enumerate(self.columns) if column) + 1
        quote = "Put text that holds a comma or other separator in quotes"
        if length < width or max(filled, default=0) >= width:
            raise ParamlabError(
                f"its {length} cells do not fit the header's {width} columns. "
                f"{quote}, and give every row a cell in every column."
            )
        if stray := [index + 1 for index in filled if not self.columns[index]]:
            raise ParamlabError(
                f"it has a value in column {stray[0]}, which has no name. {quote}. For remarks, name it `$note`."
            )

    def _refuse_shifted(self, row: Row) -> None:
        """An unquoted comma moves the later cells along, which empty cells at the row's end would hide."""
        if "$tool" not in self.columns:
            return
        tool, *later = (as_text(cell).strip() for cell in row[self.columns.index("$tool") :])
        names = {each.name for each in self.tools}
        if tool not in names and tool and (len(row) > len(self.columns) or names.intersection(later)):
            raise ParamlabError("an unquoted comma, or other separator, has moved its cells. Put that text in quotes.")

    def _arguments(self, tool: str, cells: Json, conventions: Conventions) -> Json:
        arguments: Json = {}
        if tool not in (names := [each.name for each in self.tools]):
            raise ParamlabError(f"unknown tool {tool!r}. {suggest(tool, names)}")
        for column, cell in cells.items():
            with located(f"column {column!r}"):
                if not (parameter := self._parameters[column].get(tool)):
                    raise ParamlabError(f"{tool} has no such parameter. Empty the cell.")
                holder = arguments
                for key in parameter.keys[:-1]:
                    holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
                if not isinstance(holder, dict) or parameter.name in holder:
                    raise ParamlabError("another column gives the same parameter. Keep one.")
                refuse_damaged(cell)
                holder[parameter.name] = typed(cell, parameter, conventions)
        return arguments


def sample_field(key: str, text: str) -> Any:
    if key in _JSON or (key in ("message", *NAME_LISTS) and re.match(r'\s*\[\s*("|\{\s*"(role|content)")', text)):
        with suppress(ParamlabError):
            return parse_json(text)
    if key in NAME_LISTS:
        return [name.strip() for name in re.split(r"[,;|\n]", text) if name.strip()]
    if key == "skip":
        return BOOLEANS.get(text.strip().casefold(), text)
    return text.replace("\r\n", "\n").strip()
