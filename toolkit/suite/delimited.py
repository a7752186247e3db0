"""A CSV or TSV file that holds samples."""

import csv
import io
from collections.abc import Sequence

from toolkit.errors import ParamlabError
from toolkit.files import decode
from toolkit.files.disk import MAX_FILE_BYTES
from toolkit.suite.table import Row, header_index


def read(data: bytes, usual: str) -> tuple[list[list[str]], str]:
    """The rows, and the separator under which they have a header."""
    text = decode(data)
    csv.field_size_limit(MAX_FILE_BYTES)
    opening = text[:20_000].splitlines()
    for delimiter in (usual, *",;\t|"):
        if header_index(list(csv.reader(opening, delimiter=delimiter, skipinitialspace=True))) is not None:
            break
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise ParamlabError(f"row {len(rows) + 1}: its quotes do not pair up ({error}).") from None
    return rows, delimiter


def written(rows: Sequence[Row], delimiter: str) -> str:
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads UTF-8
