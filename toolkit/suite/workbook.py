"""The one sheet of an XLSX workbook that holds samples."""

import io
import re
from collections.abc import Sequence
from typing import Any
from zipfile import ZipFile

from toolkit.errors import ParamlabError
from toolkit.files.disk import MAX_FILE_BYTES
from toolkit.suite.cells import FIRST_ROUNDED
from toolkit.suite.table import header_index

_LONGEST_CELL = 32_767


def read(data: bytes) -> list[list[Any]]:
    """The sheet's rows, all of one length, with each formula's result in its place."""
    name, cells = _sheet(data)
    has_formulas = any(cell.data_type == "f" for row in cells for cell in row)
    results = _sheets(data, data_only=True)[name] if has_formulas else cells
    width = max(map(len, cells), default=0)
    return [[*map(_value, row, result), *[""] * (width - len(row))] for row, result in zip(cells, results, strict=True)]


def written(rows: Sequence[Sequence[str]], before: bytes) -> bytes:
    """The workbook with these rows from the header down. Titles and other sheets stay."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.load_workbook(io.BytesIO(before)) if before else openpyxl.Workbook()
    name, cells = _sheet(before) if before else (book.sheetnames[0], [])
    sheet, start = book[name], (_header(cells) or 0) + 1
    sheet.delete_rows(start, sheet.max_row)
    for number, row in enumerate(rows, start):
        for column, text in enumerate(row, 1):
            if len(text) > _LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(text):
                raise ParamlabError(f"a workbook's cell cannot hold the text of sample {row[0]!r}. Use samples.jsonl.")
            sheet.cell(number, column, text or None).data_type = "s"
    book.save(output := io.BytesIO())
    return output.getvalue()


def _sheets(data: bytes, *, data_only: bool) -> dict[str, list[Any]]:
    import openpyxl

    try:
        if sum(member.file_size for member in ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"unpacked, it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        sheets: list[Any] = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # the size that a file states is often wrong
        return {sheet.title: list(sheet.rows) for sheet in sheets}
    except Exception as error:  # a damaged workbook fails in many ways
        raise ParamlabError(f"not a workbook that can be read: {error}.") from None


def _sheet(data: bytes) -> tuple[str, list[Any]]:
    sheets = _sheets(data, data_only=False)
    names = [name for name, cells in sheets.items() if _header(cells) is not None] or list(sheets)[:1]
    if len(names) != 1:
        raise ParamlabError(f"one sheet must hold the samples, and these do: {', '.join(names) or 'none'}.")
    return names[0], sheets[names[0]]


def _header(cells: list[Any]) -> int | None:
    return header_index([[cell.value for cell in row] for row in cells[:50]])


def _value(cell: Any, result: Any) -> Any:
    if result.data_type == "e" or (cell.data_type == "f" and result.value is None and result.data_type == "n"):
        cause = f"the error {result.value}" if result.value else "a formula that has no result yet"
        raise ParamlabError(f"row {cell.row}: cell {cell.coordinate} holds {cause}. Put a value there.")
    is_exact = type(result.value) is int and result.value < FIRST_ROUNDED
    if is_exact and re.fullmatch("00+", cell.number_format):  # shown as 00123, and stored as 123
        return f"{result.value:0{len(cell.number_format)}}"
    return "" if result.value is None else result.value
