"""Users' regular expressions, run under a time limit."""

import regex

from toolkit.errors import ParamlabError

MAX_SECONDS = 1.0
MAX_REPEAT = 100_000


def _unrolled_size(pattern: str) -> int:
    """Compiling writes out the least count of each repeat, so nested ones multiply."""
    groups, last = [0], 0
    for token, count in regex.findall(r"(?s)(\{\s*(\d{1,20})|\\.|\[(?:\\.|[^]\\])*\]|.)", pattern):
        if token == "(":
            groups.append(0)
        elif count:
            groups[-1] += last * max(int(count) - 1, 0)
        else:
            last = groups.pop() if token == ")" and groups[1:] else 1
            groups[-1] += last
    return sum(groups)


def compiled(pattern: str) -> "regex.Pattern[str]":
    if _unrolled_size(pattern) > MAX_REPEAT:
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
