"""What a rule reports, and the two shapes that a rule comes in."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from toolkit.files import Json
from toolkit.schema.tool import Parameter, Tool

Severity = Literal["error", "warning", "info"]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    path: str
    message: str
    fix: Json | None = None  # one edit for the path, as in a variant


class Note(NamedTuple):
    """A finding, less what the table of rules adds."""

    message: str
    fix: Json | None = None
    path: str = ""  # empty for the tool or parameter that the rule was given


Notes = Iterator[Note]
Rule = Callable[[Tool], Notes]
Rules = dict[str, tuple[Severity, Rule]]


def each(rule: Callable[[Parameter], Notes], *, root: bool = False) -> Rule:
    """Turn a rule about one parameter into a rule about a tool."""

    def on_tool(tool: Tool) -> Notes:
        for path, parameter in tool.paths.items():
            if parameter.keys or root:
                yield from (note._replace(path=path) for note in rule(parameter))

    return on_tool


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def fixes(findings: Iterable[Finding]) -> dict[str, Json]:
    """The mechanical fixes, as the edits of one variant. Where two set the same keyword, the first wins."""
    edits: dict[str, Json] = {}
    for finding in findings:
        if finding.fix:
            edits[finding.path] = finding.fix | edits.get(finding.path, {})
    return edits
