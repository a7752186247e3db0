"""Users' regular expressions, run under a time limit."""

import regex

from toolkit.errors import ParamlabError

MAX_SECONDS = 1.0
MAX_REPEAT = 1_000_000


def compiled(pattern: str) -> "regex.Pattern[str]":
    # Compiling unrolls each least count, so nested ones multiply.
    counts = [int(count) for count in regex.findall(r"\{(\d{1,12})", pattern)]
    nested = [int(count) for count in regex.findall(r"\)\{(\d{1,12})", pattern)]
    size = max(counts, default=1)
    for count in sorted(nested)[: -1 if size in nested else None]:
        size *= max(count, 1)
    if size > MAX_REPEAT:
        raise ParamlabError(f"the regular expression {pattern!r} repeats more than the limit of {MAX_REPEAT:,} times.")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ParamlabError(f"{pattern!r} is not a regular expression: {error}.") from None


def matches(pattern: str, text: str, *, whole: bool = False) -> bool:
    expression = regex.compile(pattern)
    try:
        return bool((expression.fullmatch if whole else expression.search)(text, timeout=MAX_SECONDS))
    except TimeoutError:
        raise ParamlabError(
            f"the regular expression {pattern!r} ran past the limit of {MAX_SECONDS:g} s. "
            "Rewrite it without one repeat inside another."
        ) from None
