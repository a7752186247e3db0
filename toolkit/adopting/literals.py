"""String literals in languages other than Python: finding them, and writing another text in their place."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Language:
    quotes: str = '"'  # those in which a backslash escapes
    raw_quotes: str = ""
    live: str = ""  # a pattern for what would start code inside its quotes
    comment: str = "//"
    code_point: str = r"\u{:04x}"


_BRACED = r"\u{{{:x}}}"
LANGUAGES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"), Language("\"'`")),
    **dict.fromkeys((".java", ".cs", ".scala", ".c", ".cc", ".cpp"), Language()),
    **dict.fromkeys((".rs", ".swift"), Language(code_point=_BRACED)),
    **dict.fromkeys((".kt", ".kts"), Language(live=r"\$")),
    **dict.fromkeys((".rb", ".ex", ".exs"), Language(raw_quotes="'", live=r"#(?=[{$@])", comment="#")),
    ".go": Language(raw_quotes="`"),
    ".dart": Language("\"'", live=r"\$"),
    ".php": Language(raw_quotes="'", live=r"\$", comment=r"//|#(?!\[)", code_point=_BRACED),
    ".lua": Language("\"'", comment="--", code_point=_BRACED),
}
_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()} | {"\n": ""}
_ESCAPE = re.compile(r"(?s)\\(?:u\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_REGEX = r"[(,=:!&|?][ ]*/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++/"  # it may hold a lone quote


@dataclass(frozen=True)
class Literal:
    """One string, or several that are joined by `+`."""

    language: Language
    pieces: tuple[re.Match[str], ...]

    @property
    def line(self) -> int:
        return self.pieces[0].string.count("\n", 0, self.pieces[0].start()) + 1

    @property
    def text(self) -> str:
        return "".join(map(self._read, self.pieces))

    def holding(self, text: str) -> tuple[int, int, str]:
        """The span to replace, and what goes there. Leading pieces that still hold are left as they are."""
        pieces = list(self.pieces)
        while pieces[1:] and text.startswith(start := self._read(pieces[0])) and text != start:
            text, pieces = text.removeprefix(start), pieces[1:]
        quote = pieces[0][0][0] if pieces[0][0][0] in self.language.quotes else '"'
        text = re.sub("|".join(filter(None, [r"\\", quote, self._live(quote)])), r"\\\g<0>", text)
        return pieces[0].start(), pieces[-1].end(), quote + "".join(map(self._spelled, text)) + quote

    def _live(self, quote: str) -> str:
        return r"\$(?=\{)" if quote == "`" else self.language.live

    def _spelled(self, character: str) -> str:
        if character in _ESCAPES:
            return f"\\{_ESCAPES[character]}"
        is_plain = character.isprintable() or ord(character) > 0xFFFF
        return character if is_plain else self.language.code_point.format(ord(character))

    def _read(self, piece: re.Match[str]) -> str:
        quote, body = piece[0][0], piece[0][1:-1].replace("\r\n", "\n")
        if quote in self.language.raw_quotes:
            return re.sub(r"\\([\\'])", r"\1", body) if quote == "'" else body
        text = _ESCAPE.sub(_unescaped, body)
        return text if text.isascii() else str(json.loads(json.dumps(text)))  # which joins surrogate pairs


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _UNESCAPES.get(escape[4], escape[4])


def literals(path: Path, source: str) -> Iterator[Literal]:
    language = LANGUAGES[path.suffix]
    run: list[re.Match[str]] = []
    for piece in _strings(language, source):
        if run and source[run[-1].end() : piece.start()].strip() != "+":
            yield Literal(language, tuple(run))
            run = []
        run.append(piece)
    if run:
        yield Literal(language, tuple(run))


def _strings(language: Language, source: str) -> Iterator[re.Match[str]]:
    """Less those in comments, in triple quotes or with a prefix, which have other rules."""
    forms = {
        '"': r'"(?:\\[\s\S]|[^"\\\n])*+"',
        "'": r"'(?:\\[\s\S]|[^'\\\n])*+'",
        "`": "`[^`]*+`" if "`" in language.raw_quotes else r"`(?:\\[\s\S]|[^`\\])*+`",
    }
    strings = "|".join(forms[quote] for quote in language.quotes + language.raw_quotes)
    skipped = rf'(?:{language.comment}).*|/\*[\s\S]*?(?:\*/|\Z)|{_REGEX}|"""[\s\S]*?"""'
    for found in re.finditer(rf"{skipped}|(?P<string>{strings})|'\\?.'", source):
        if found["string"] and not re.fullmatch(r"[\w@$#]", source[found.start() - 1 : found.start()]):
            yield found
