"""Running the tables of rules."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from toolkit.errors import refuse_unknown
from toolkit.schema.lint import structure, wording
from toolkit.schema.lint.finding import Finding, by_severity
from toolkit.schema.lint.targets import TARGETS
from toolkit.schema.soundness import faults
from toolkit.schema.tool import Tool

RULES = structure.RULES | wording.RULES
ALIKE = 0.9  # the share of their words that two descriptions have in common


def lint_tool(tool: Tool, target: str | None = None) -> list[Finding]:
    """The findings that need no other tool."""
    refuse_unknown([target] if target else [], TARGETS, "target")
    # The other rules trust the shape of each keyword, so they wait for a sound schema.
    if broken := [Finding("broken-schema", "error", path, message) for path, message in faults(tool)]:
        return broken
    return [
        Finding(name, severity, note.path or tool.name, note.message, note.fix)
        for name, (severity, rule) in (RULES | (TARGETS[target] if target else {})).items()
        for note in rule(tool)
    ]


def lint(tools: Sequence[Tool], target: str | None = None) -> list[Finding]:
    """The findings on a set of tools, gravest first."""
    return by_severity([*(finding for tool in tools for finding in lint_tool(tool, target)), *_lookalikes(tools)])


def lint_in_dialect(tools: Sequence[Tool], dialect: str | None, target: str | None = None) -> list[Finding]:
    """The same, except that a description which the file has no place for is no cause for a warning."""
    names = {tool.name for tool in tools}

    def is_excused(finding: Finding) -> bool:
        has_no_place = dialect == "example" or (dialect == "json-schema" and finding.path in names)
        return has_no_place and finding.rule == "missing-description"

    return by_severity(each._replace(severity="info") if is_excused(each) else each for each in lint(tools, target))


def _lookalikes(tools: Sequence[Tool]) -> Iterator[Finding]:
    described = [(tool.name, set(wording.words(tool.description))) for tool in tools]
    reported = set()
    for (first, these), (second, those) in combinations(described, 2):
        if first == second:
            yield Finding("duplicate-tool", "error", second, "Two tools have this name. Rename one.")
        elif second not in reported and these and len(these & those) >= ALIKE * len(these | those):
            reported.add(second)
            message = f"Its description is nearly that of {first}. Say in each when to call it and not the other."
            yield Finding("similar-tools", "warning", second, message)
