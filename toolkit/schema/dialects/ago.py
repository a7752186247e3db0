"""AGO's settings, with the parameters as a typed list or a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import Json
from toolkit.schema.dialects.ago_fields import COLUMNS, TYPE_WORDS, Cells, cells_of, schema_of
from toolkit.schema.tool import Tool

FACTS = ("Display Name", "Description", "Sources", "Max Results")
_LISTS = ("Input Parameters", "Input Schema", "Parameters")
_SETTING = re.compile(
    rf"[\s|•*-]*({'|'.join(('Name', 'Prompt', *FACTS, *_LISTS))})\**(?: *[\t|:]\**| {{2,}})[ \t]*(.*)", re.IGNORECASE
)
_NAME = r"`?(\w[\w.-]*+)`? *\("
_BULLET = r"[\s•*-]*+(?:\d+[.)] +)?"
_LIST_LINE = re.compile(rf"{_BULLET}(?={_NAME})")
_TYPED = rf"{_NAME} *(?:{'|'.join(TYPE_WORDS)})\b"
_ITEM = re.compile(
    rf"{_NAME}((?:[^()]|\([^()]*+\))*+)\)(?: *[:–—-] *(.*?))?(?= *[,;] *{_TYPED}|(?<=\)) *[,;]| *$)", re.IGNORECASE
)
_YAML = re.compile(r"^[ -]*(?:parameters|input_?[sS]chema|properties|tools): *(?:[{\[&#].*)?\r?$", re.MULTILINE)
_QUOTED = re.compile(r'["“”]([^"“”]*)["“”]')


@dataclass
class Span:
    start: int
    end: int


@dataclass
class Section:
    """One tool's part of the text."""

    span: Span
    settings: dict[str, tuple[str, Span]] = field(default_factory=dict)
    parameters: dict[str, tuple[Json, Span]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)  # of its table, if it has one
    header: Span | None = None

    def add(self, cells: Cells, span: Span) -> None:
        if not (name := cells["Parameter"].strip("`")):
            raise ParamlabError("the parameter has no name.")
        if name in self.parameters:
            raise ParamlabError(f"the parameter {name!r} is given twice. Start each tool with its `Name`.")
        with located(name):
            self.parameters[name] = schema_of(cells), span

    @property
    def description_row(self) -> str:
        return "Description" if "Description" in self.settings and "Prompt" not in self.settings else "Prompt"

    def tool(self, name: str) -> Tool:
        values = {key: value for key, (value, _) in self.settings.items()}
        schema: Json = {"type": "object", "properties": {key: raw for key, (raw, _) in self.parameters.items()}}
        if "query" in self.parameters and "default" not in schema["properties"]["query"]:  # the others are filters
            schema["required"] = ["query"]
        description = values.pop(self.description_row, "")
        return Tool(values.get("Name") or name, description, schema, {k: v for k, v in values.items() if k in FACTS})


def recognises(text: str) -> bool:
    return not _YAML.search(text) and any(
        _is_header(line)
        or re.match(_BULLET + _TYPED, line, re.IGNORECASE)
        or ((setting := _SETTING.match(line)) and (setting[1] in ("Name", "Prompt") or setting[1].title() in _LISTS))
        for line in _plain_spaces(text).split("\n")
    )


def _plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces."""
    return text.replace("\xa0", " ")


def read(text: str, name: str) -> list[Tool]:
    return [section.tool(name) for section in sections(text)]


def sections(text: str) -> list[Section]:
    found, in_table = [Section(Span(0, 0))], False
    for number, row in enumerate(re.finditer(r"(?m)^[^\r\n]*", _plain_spaces(text)), 1):
        line, section, span = row[0], found[-1], Span(*row.span())
        with located(f"line {number}"):
            if _is_header(line):
                section.columns, section.header, in_table = [cell.title() for cell in _cells(line)], span, True
                refuse_unknown(section.columns, (*COLUMNS, "Default"), "column")
            elif not re.search(r"\w", line):  # a blank line or a rule
                continue
            elif in_table and len(cells := _cells(line)) > 1 and not _starts_tool(cells):
                if len(cells) > len(section.columns):
                    raise ParamlabError("the row has more cells than the header. Write a `|` in text as `\\|`.")
                section.add(dict(zip(section.columns, map(unescaped, cells), strict=False)), span)
            elif (setting := _SETTING.match(line)) and not re.fullmatch(r"(?i)name\W+value\W*", line):
                key, in_table = setting[1].title(), False
                if key == "Name" and key in section.settings:
                    found.append(section := Section(Span(section.span.end, span.end)))
                _add_setting(section, key, setting, span.start)
            elif start := _LIST_LINE.match(line):
                _add_list(section, line[start.end() :], span.start + start.end())
            elif (
                in_table and len(cells) == 1 and line[0] != "#" and text.count("\n", section.span.end, span.start) == 1
            ):
                raise ParamlabError("separate the row's cells with tabs or `|`.")
            elif re.search(rf"(?<![\w.-]){_TYPED}", line, re.IGNORECASE) and not line.startswith("#"):
                raise ParamlabError("put the parameters on a line of their own, or after `Input Parameters:`.")
            else:
                in_table = False
                continue
        section.span.end = span.end
    return found


def _starts_tool(cells: list[str]) -> bool:
    return cells[0] in ("Setting", "Name", "Prompt", *FACTS) and cells[1].lower() not in TYPE_WORDS


def _add_setting(section: Section, key: str, setting: re.Match[str], offset: int) -> None:
    value, start = setting[2].rstrip(), offset + setting.start(2)
    if setting[0].lstrip().startswith("|"):
        value = re.sub(r"(?<!\\)\|\Z", "", value).rstrip()
    if key in _LISTS:
        _add_list(section, value, start)
    elif key in section.settings:
        raise ParamlabError(f"`{key}` is given twice. Start each tool with its `Name`.")
    elif quoted := _QUOTED.fullmatch(value):
        section.settings[key] = unescaped(quoted[1]), Span(start + 1, start + len(value) - 1)
    else:
        section.settings[key] = unescaped(value), Span(start, start + len(value))


def _add_list(section: Section, text: str, offset: int) -> None:
    text, position = text.rstrip(), 0
    while position < len(text):
        if not (item := _ITEM.match(text, position)):
            raise ParamlabError("write each parameter as `name (type)`, with commas between them.")
        kind, options = re.split(r":|(?=\()|(?=, *default)|$", item[2], maxsplit=1)
        cells = dict(zip(COLUMNS, (item[1], kind, unescaped(options), unescaped(item[3] or "")), strict=True))
        section.add(cells, Span(offset + item.start(), offset + item.end()))
        position = len(text) - len(text[item.end() :].lstrip(" ,;"))


def _cells(line: str) -> list[str]:
    line = line.strip()
    if "\t" in line and not line.startswith("|"):
        return [_unquoted(cell.strip()) for cell in line.split("\t")]
    separator = r"(?<!\\)\|" if "|" in line else r" {2,}"
    return [cell.strip() for cell in re.split(separator, re.sub(r"\A\||(?<!\\)\|\Z", "", line))]


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet puts around it."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', cell) else cell


def _is_header(line: str) -> bool:
    if re.match(r'(?i)"?parameter"?[,;] *"?type\b', line):
        raise ParamlabError("the table's cells must be separated by tabs or `|`. Save it as tab-separated text.")
    return {"parameter", "type"} <= {cell.lower() for cell in _cells(line)}


def escaped(text: str) -> str:
    return re.sub(r"\r\n?|\n", "<br>", text.strip()).replace("\t", " ").replace("|", "\\|")


def unescaped(text: str) -> str:
    return text.replace("<br>", "\n").replace("\\|", "|")


def row(cells: Sequence[str], like: str = "|") -> str:
    """A table row with the separators of the line `like`."""
    if like.lstrip().startswith("|") or "\t" not in like:
        joined = " | ".join(map(escaped, cells))
        return f"| {joined} |" if like.lstrip().startswith("|") else joined
    return "\t".join(map(escaped, cells))


def table(tool: Tool, like: str = "|") -> Iterator[str]:
    yield row(COLUMNS, like)
    if "\t" not in like:
        yield row(["---"] * len(COLUMNS), like)
    for parameter in tool.root.children.values():
        yield row(list(cells_of(parameter).values()), like)


def write(tools: Sequence[Tool]) -> str:
    lines = []
    for tool in tools:
        settings = {"Setting": "Value", "---": "---", "Name": tool.name, "Prompt": tool.description}
        settings |= {key: tool.extra[key] for key in FACTS if key in tool.extra}
        lines += [*map(row, settings.items()), "", *table(tool), ""]
    return "\n".join(lines)
