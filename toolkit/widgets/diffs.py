"""A diff of several files, as a save or an adoption would write them."""

import re

from toolkit.widgets.markup import Html, el, hint, joined
from toolkit.words import counted

MOST_LINES = 200  # of each file's diff


def file_changes(diff: str) -> Html:
    """A line that is no part of any file's diff is a remark."""
    remark = re.compile(r"^[^-+@ \n].*\n?", re.MULTILINE)
    files = re.split(r"^(?=--- .*\n\+\+\+ )", remark.sub("", diff), flags=re.MULTILINE)[1:]
    remarks = (el("div.finding.warn", each.strip()) for each in remark.findall(diff))
    return el("div.stack", joined(map(_file, files), remarks) or hint("No file would change."))


def _file(diff: str) -> Html:
    lines, tones = diff.splitlines(), {"+": "good", "-": "bad"}
    shown = (el(f"div.{tones.get(line[:1], '')}", line) for line in lines[:MOST_LINES])
    left_out = len(lines) - MOST_LINES
    return joined(el("pre.diff", shown), left_out > 0 and hint(f"{counted(left_out, 'more line')} not shown."))
