"""From typed text to a value and back: nothing is silently misread."""

import io

import openpyxl
import pytest
from kit import tool
from sample_files import read_samples

from toolkit import ParamlabError, Suite
from toolkit.suite.cells import as_typed, typed, typed_list, typed_number

TIMES = {
    "day": {"type": "string", "format": "date"},
    "moment": {"type": "string", "format": "date-time"},
    "clock": {"type": "string", "description": "As HH:MM"},
}
ARRAYS = {f"{kind}s": {"type": "array", "items": {"type": kind}} for kind in ("number", "integer", "string")}
CELLS = Suite([tool(number="number", integer="integer", string="string", **ARRAYS, **TIMES)]).tools
PARAMETERS = CELLS[0].root.children


def last_cell(text):
    return list(read_samples("s.csv", CELLS, text.encode())[0].expect[0].arguments.values())[-1]


def in_workbook(column, value, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["message", column])
    book.active.append(["Hi", value])
    book.active["B2"].number_format = number_format
    book.save(file := io.BytesIO())
    return read_samples("s.xlsx", CELLS, file.getvalue())[0].expect[0].arguments[column]


@pytest.mark.parametrize("column", ["number", "integer", "string", "integers"])
def test_a_number_that_a_spreadsheet_rounded_is_refused(column):
    for cell in ("1.23457E+15", "1,23457E+11", "1E+15", "-1.23456789012346E+018", "1.23457e+15"):
        with pytest.raises(ParamlabError, match=r"row 2: .*rounded"):
            last_cell(f"message;{column}\nHi;{cell}")
    for value, number_format in ((1234567890123450, "0" * 16), (1.23456789012345e18, "General")):
        with pytest.raises(ParamlabError, match=r"row 2: .*rounded"):
            in_workbook(column, value, number_format)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("message,number\nHi,1e-3", 0.001),
        ("message,number\nHi,2.5E+06", 2_500_000),
        ("message,integer\nHi,6.02e23", 602 * 10**21),
        ("message,integer\nHi,1234567890123456789", 1234567890123456789),
        ("message;number;numbers\nHi;2,5;1,5", [1.5]),
        ("message;numbers\nHi;1,5, 2,25", [1.5, 2.25]),
        ('message;numbers\nHi;1,5\nHo;"2,5;3"', [1.5]),
        ("message;number;integers\nHi;2,5;1,5", [1, 5]),
        ('message,numbers\nHi,"1,5"', [1, 5]),
        ('message,number\nHi,"1,234"\nHo,2.5', 1234),
        ("message;number\nHi;−1 234,5", -1234.5),
        ('message,integers\nHi,"100,200"', [100, 200]),
        ('message,integers\nHi,"1,200, 3,400"', [1200, 3400]),
    ],
)
def test_numbers_are_read_as_they_were_meant(text, value):
    assert last_cell(text) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("message;numbers\nHi;1,5", "one number or several"),
        ('message,integers\nHi,"1,200"', "one number or several"),
        ('message,integers\nHi,"250,000"', "one number or several"),
        ("message,integers\nHi,100 200 300", "one number or several"),
        ('message,day,number\nHi,25/04/2027,"1,234"', "could be 1234"),
        ("message,day\nHi,Thu 03/04/2027", "day first or month first"),
        ("message,day\nHi,03 04 2027", "day first or month first"),
        ("message,string\nHi,#N/A", "error #N/A"),
    ],
)
def test_a_doubtful_cell_is_refused(text, cause):
    with pytest.raises(ParamlabError, match=f"row 2: .*{cause}"):
        last_cell(text)


def test_a_workbook_number_is_exact_to_fifteen_digits():
    assert in_workbook("string", 123456789012345) == "123456789012345"
    assert in_workbook("numbers", 1.234) == [1.234]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("day", "25/04/2027", "2027-04-25"),
        ("day", "4/25/2027", "2027-04-25"),
        ("moment", "4 March 2027 9:30", "2027-03-04T09:30:00"),
        ("moment", "2027-03-04 09:30 +02:00", "2027-03-04T09:30:00+02:00"),
        ("moment", "2027-03-04 09:30 UTC", "2027-03-04T09:30:00+00:00"),
        ("clock", "7 pm", "19:00"),
    ],
)
def test_a_time_is_put_in_the_format_that_is_asked_for(name, text, value):
    assert typed(text, PARAMETERS[name]) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("number", "1,234.567,890"),
        ("integer", "1 2345"),
        ("day", "March 2027"),
        ("day", "2027-03-04 09:30"),
        ("moment", "2027-03-04 09:30 AEST"),
        ("moment", "2027-03-04 09:30 GMT+2"),
        ("clock", "09:30 +02:00"),
        ("clock", "9"),
    ],
)
def test_what_cannot_be_read_whole_stays_text(name, text):
    assert typed(text, PARAMETERS[name]) == text


@pytest.mark.parametrize(
    ("name", "value"),
    [("numbers", [1, 200, 1.234]), ("integers", []), ("strings", ["a", "007"]), ("strings", ["a; b", " c", ""])],
)
def test_a_list_comes_back_from_its_text(name, value):
    assert typed(as_typed(value), PARAMETERS[name]) == typed_list(as_typed(value), PARAMETERS[name].item) == value


def test_a_bound_must_be_a_number():
    assert typed_number(" -2.5 ") == -2.5
    with pytest.raises(ParamlabError, match="'true' is not a number"):
        typed_number("true")
