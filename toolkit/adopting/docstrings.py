"""A docstring's prose and its entry for each parameter, in Google's, NumPy's and Sphinx's style."""

import inspect
import re
from typing import cast

import libcst as cst

from toolkit.adopting.code import Code
from toolkit.adopting.values import escaped

_TITLES = "Args|Arguments|Params|Parameters|Keyword Args|Keyword Arguments|Other Parameters"
_SECTION = rf"(?mi)^[ \t]*(?:(?:{_TITLES}|Returns?|Yields?|Raises|Examples?):[ \t]*$|\w[\w ]*\n[ \t]*-{{3,}}|:\w.*:)"
# Each ends where the description starts. It takes the rest of that line, and the lines that are indented further.
_ENTRIES = {
    "google": rf"^([ \t]*)(?i:{_TITLES}):[ \t]*\n(?:[ \t]*\n)*(?=(?P<indent>[ \t]++))"
    r"(?>(?P=indent).*\n|[ \t]*\n)*?(?P=indent)NAME(?: ?\(.*?\))?:",
    "sphinx": r"^(?P<indent>[ \t]*):(?:param|parameter|arg|argument|key|keyword) (?:[^:\n]* )?NAME:",
    "numpy": rf"^(?P<indent>[ \t]*)(?i:{_TITLES})\n[ \t]*-{{3,}}\n(?:(?![ \t]*---).*\n)*?(?P=indent)NAME(?: ?:.*)?$",
}
_REST = r"(?P<text>.*(?:(?:\n[ \t]*)*\n(?P=indent)[ \t]+\S.*)*)"


def is_plain(text: str) -> bool:
    """Whether every reader of docstrings takes it as prose, and gives it back unchanged."""
    is_tidy = all(line == line.strip() and line.isprintable() for line in text.split("\n"))
    has_markup = re.search(r"(?m)^(:|---|```|>>>|[\w ]+:)|:$|\n\n\n", text)
    return bool(text) and text == text.strip() and is_tidy and not has_markup


class Docstring:
    """That of one function, with the changes made so far."""

    def __init__(self, code: Code, function: cst.FunctionDef) -> None:
        self._code, self._function = code, function
        self.text = self.as_read = function.get_docstring(clean=False) or ""

    @property
    def prose(self) -> str:
        """What stands before the first section."""
        return inspect.cleandoc(self.as_read[: self._prose_span(self.as_read)[1]])

    def entry(self, name: str, styles: tuple[str, ...]) -> re.Match[str] | None:
        patterns = (_ENTRIES[style].replace("NAME", re.escape(name)) + _REST for style in styles)
        return next(filter(None, (re.search(pattern, self.text, re.MULTILINE) for pattern in patterns)), None)

    def set_prose(self, text: str) -> None:
        start, end = self._prose_span(self.text)
        lines = [self._indent + line if line else "" for line in text.split("\n")]
        self.set(self.text[:start] + "\n".join(lines).lstrip() + self.text[end:])

    def set_entry(self, entry: re.Match[str], line: str) -> None:
        is_below = "---" in entry.re.pattern  # NumPy's
        indent = entry["indent"] + self._code.tree(self._function).default_indent
        text = f"\n{indent}{line}" if is_below else f" {line}"
        self.set(self.text[: entry.start("text")] + (text if line else "") + self.text[entry.end("text") :])

    def drop_entry(self, entry: re.Match[str]) -> None:
        self.set(self.text[: self.text.rfind("\n", 0, entry.start("text"))] + self.text[entry.end("text") :])

    def set(self, text: str) -> None:
        self.text = text
        if text != self.as_read:
            self._code.change(self._function.body, "docstring", self._written)

    @property
    def _indent(self) -> str:
        return self._code.indent(self._function)

    @staticmethod
    def _prose_span(text: str) -> tuple[int, int]:
        section = re.search(_SECTION, text)
        prose = text[: section.start() if section else None]
        return len(prose) - len(prose.lstrip()) if prose.strip() else 0, len(prose.rstrip())

    def _written(self, body: cst.BaseSuite) -> cst.BaseSuite:
        tree = self._code.tree(self._function)
        old = self._literal(body)
        quote = "'''" if isinstance(old, cst.SimpleString) and old.quote == "'''" else '"""'
        lines = ["\t".join(escaped(each, tree.encoding) for each in line.split("\t")) for line in self.text.split("\n")]
        source = re.sub(rf"{quote[0]}(?={quote[:2]}|\Z)", r"\\\g<0>", "\n".join(lines))
        is_raw = "r" in getattr(old, "prefix", "") and source == self.text.replace("\\", "\\\\") and source[-1:] != "\\"
        source = f"r{quote}{self.text}{quote}" if is_raw else quote + source + quote
        new = cst.SimpleString(source.replace("\n", tree.default_newline))
        if old:
            return cast("cst.BaseSuite", body.deep_replace(old, new))
        first = cst.Expr(new)
        return body.with_changes(
            body=[cst.SimpleStatementLine([first]) if isinstance(body, cst.IndentedBlock) else first, *body.body]
        )

    @staticmethod
    def _literal(body: cst.BaseSuite) -> cst.BaseExpression | None:
        first = body.body[0].body[0] if isinstance(body.body[0], cst.SimpleStatementLine) else body.body[0]
        is_text = isinstance(first, cst.Expr) and isinstance(first.value, cst.SimpleString | cst.ConcatenatedString)
        return first.value if is_text and isinstance(first, cst.Expr) else None
