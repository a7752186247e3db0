"""The rows of a CSV file or of a workbook's sheet, and writing rows back into either."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from zipfile import ZipFile

from toolkit.errors import ParamlabError
from toolkit.files import decode
from toolkit.files.disk import MAX_FILE_BYTES, encode
from toolkit.files.rebase import Entry
from toolkit.suite.cells import FIRST_ROUNDED
from toolkit.suite.table import Row, header_index

_LONGEST_CELL = 32_767


def is_workbook(name: str) -> bool:
    return name.lower().endswith(".xlsx")


class Delimited:
    def __init__(self, data: bytes, usual: str) -> None:
        self._data, self._lines = data, io.StringIO(decode(data), newline="").readlines()
        csv.field_size_limit(MAX_FILE_BYTES)
        with_header = (each for each in (usual, *",;\t|") if header_index(list(self._opening(each))) is not None)
        self.delimiter = next(with_header, usual)
        self.rows: list[Row] = []
        self._texts: list[str] = []  # of each row
        reader, start = csv.reader(self._lines, delimiter=self.delimiter, skipinitialspace=True, strict=True), 0
        try:
            for row in reader:
                self.rows.append(row)
                self._texts.append("".join(self._lines[start : reader.line_num]))
                start = reader.line_num
        except csv.Error as error:
            raise ParamlabError(f"row {len(self.rows) + 1}: its quotes do not pair up ({error}).") from None

    def _opening(self, delimiter: str) -> Iterator[Row]:
        return csv.reader(self._lines[:100], delimiter=delimiter, skipinitialspace=True)

    def holding(self, rows: list[Entry], gone: list[int]) -> bytes:
        """The file with these rows. Each that has not changed keeps its text."""
        line_break = next(iter(re.findall(r"\r\n?|\n", "".join(self._texts[:1]))[-1:]), "\r\n")
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator="\r\n")
        texts = []
        for index, row in rows:
            if index is not None and row == self.rows[index]:
                texts.append(self._texts[index].rstrip("\r\n"))
            else:
                text.seek(text.truncate(0))
                writer.writerow(row)
                texts.append(text.getvalue().removesuffix("\r\n"))
        # Without a byte-order mark, Excel misreads UTF-8.
        return encode("".join(each + line_break for each in texts), like=self._data or "\ufeff".encode())


class Workbook:
    """The one sheet that holds samples. Its rows are all of one length, with each formula's result in its place."""

    delimiter = ","

    def __init__(self, data: bytes) -> None:
        self._data, self._sheet = data, "Sheet"
        sheets = _sheets(data, data_only=False) if data else {self._sheet: []}
        names = [name for name, cells in sheets.items() if _has_header(cells)] or list(sheets)[:1]
        if len(names) != 1:
            raise ParamlabError(f"one sheet must hold the samples, and these do: {', '.join(names) or 'none'}.")
        self._sheet, cells = names[0], sheets[names[0]]
        has_formulas = any(cell.data_type == "f" for row in cells for cell in row)
        results = _sheets(data, data_only=True)[self._sheet] if has_formulas else cells
        width = max(map(len, cells), default=0)
        self.rows: list[Row] = [
            [*map(_value, row, result), *[""] * (width - len(row))] for row, result in zip(cells, results, strict=True)
        ]

    def holding(self, rows: list[Entry], gone: list[int]) -> bytes:
        """The workbook with these rows, less the columns that are `gone`. A cell's style and comment move with it."""
        import openpyxl
        from openpyxl.utils import get_column_letter

        book = openpyxl.load_workbook(io.BytesIO(self._data)) if self._data else openpyxl.Workbook()
        sheet = book[self._sheet]
        header = (header_index(self.rows) or 0) + 1
        for merged in [each for each in sheet.merged_cells.ranges if each.max_row >= header]:  # they would not move
            sheet.unmerge_cells(merged.coord)
        for column in reversed(gone):
            sheet.delete_cols(column + 1)
        # The new rows are laid out below the old ones, which then go.
        height, last_column = sheet.max_row, get_column_letter(sheet.max_column)
        for number, (index, row) in enumerate(rows, height + 1):
            old = [] if index is None else [cell for at, cell in enumerate(self.rows[index]) if at not in gone]
            if index is not None:
                sheet.move_range(f"A{index + 1}:{last_column}{index + 1}", rows=number - index - 1)
            for column, value in enumerate(row):
                cell = sheet.cell(number, column + 1)
                # A formula would be saved with no result, and so could not be read again.
                if old[column : column + 1] != [value] or cell.data_type == "f":
                    _fill(cell, value)
        sheet.delete_rows(1, height)
        _realign(sheet, header)
        book.save(output := io.BytesIO())
        return output.getvalue()


def _realign(sheet: Any, header: int) -> None:
    """openpyxl moves cells without their links, and without the table that Excel has around them."""
    from openpyxl.worksheet.cell_range import CellRange

    for cell in (cell for row in sheet for cell in row if cell.hyperlink):
        cell.hyperlink.ref = cell.coordinate
    for table in sheet.tables.values():
        old = CellRange(table.ref)
        named = list(takewhile(lambda cell: cell.value, sheet[header][old.min_col - 1 :]))
        if named and old.min_row == header:
            table.ref = f"{named[0].coordinate}:{named[-1].column_letter}{max(sheet.max_row, header + 1)}"
            table.tableColumns, table.autoFilter, table.sortState = [], None, None  # saving makes them anew


def _fill(cell: Any, value: Any) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if isinstance(value, str) and (len(value) > _LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(value)):
        raise ParamlabError(f"a workbook's cell cannot hold the text {value[:40]!r}. Use samples.jsonl.")
    cell.hyperlink = None if value == "" else cell.hyperlink  # an empty cell reads as its link
    cell.value = None if value == "" else value
    if value and isinstance(value, str):
        cell.data_type = "s"  # even if it looks like a formula or an error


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


def _has_header(cells: list[Any]) -> bool:
    return header_index([[cell.value for cell in row] for row in cells[:50]]) is not None


def _value(cell: Any, result: Any) -> Any:
    if result.data_type == "e" or (cell.data_type == "f" and result.value is None and result.data_type == "n"):
        cause = f"the error {result.value}" if result.value else "a formula that has no result yet"
        return ParamlabError(f"cell {cell.coordinate} holds {cause}. Put a value there.")  # it spoils only its row
    is_exact = type(result.value) is int and result.value < FIRST_ROUNDED
    if is_exact and re.fullmatch("00+", cell.number_format):  # shown as 00123, and stored as 123
        return f"{result.value:0{len(cell.number_format)}}"
    return "" if result.value is None else result.value
