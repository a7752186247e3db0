import pytest
from kit import tool
from sample_files import arguments, read_samples

from toolkit import ParamlabError, Suite


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("message,zip\nhi,00123\nho,NA\nhu,None\nbye,\n", [{"zip": "00123"}, {"zip": "NA"}, {"zip": "None"}, None]),
        ("\ufeffMy samples\r\n\r\n Message ;ZIP;Price\r\n;;\r\nhi;1;1,5\r\nho;1;1.234\r\n", [{"zip": "1", "price": 1.5}, {"zip": "1", "price": 1234}]),
        ("message,zip\nhé,1\n".encode("utf-16"), [{"zip": "1"}]),
        ("message,vip,seats\na,TRUE,2.0\nb,no,\"1,200\"\n", [{"vip": True, "seats": 2}, {"vip": False, "seats": 1200}]),
        ('message,day\na,"March 4, 2027"\nb,4 Mar 2027\nc,04.03.2027\nd,2027/03/04\ne,2027-03-04 00:00:00\n', [{"day": "2027-03-04"}] * 5),
        ("message,day\na,03/04/2027\nb,25/04/2027\n", [{"day": "2027-04-03"}, {"day": "2027-04-25"}]),
        ('message,stops,to.city\na,"[""x, y""]",Rome\nb,"x, y",\n', [{"stops": ["x, y"], "to": {"city": "Rome"}}, {"stops": ["x", "y"]}]),
        ('id,message,trip.id,zip\n1,a,7,"{""$any"": true}"\n', [{"id": "7", "zip": {"$any": True}}]),
    ],
)  # fmt: skip
def test_tables_as_people_save_them(text, expected):
    assert arguments(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("message,day\na,03/04/2027\n", "row 2: .*day first or month first"),
        ('message,price\na,"1,234"\n', "row 2: .*could be 1234"),
        ("message,zip\na,1\nb, c,2\n", "row 3: .*do not fit"),
        ("message,zip,vip\na,1\n", "row 2: .*do not fit"),
        ("message,,zip,vip\na,,1\n", "row 2: its 3 cells do not fit the header.s 4 columns"),
        ("message,,zip\na,x,1\n", "row 2: .*column 2, which has no name"),
        ('message,zip\n"a,1\n', "row 2: .*quotes"),
        ("message,zpi\na,1\n", "row 1: unknown column 'zpi'. Did you mean 'zip'"),
        ("mesage,zip\na,1\n", "`message` column"),
        ("message,tool,zip\na,,1\n", "row 2: .*Name the tool"),
        ("message,zip\ncafé,1\n".encode("cp1252"), "line 2: .*UTF-8"),
    ],
)
def test_an_ambiguous_table_names_the_row_and_cause(text, message):
    with pytest.raises(ParamlabError, match=rf"samples\.csv: .*{message}"):
        arguments(text)


def test_a_column_like_a_parameter_is_not_taken_for_a_remark():
    with pytest.raises(ParamlabError, match="Did you mean 'sources'"):
        read_samples("s.csv", Suite([tool(sources="string")]).tools, b"message,source\nhi,docs\n")
