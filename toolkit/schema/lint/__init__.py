"""Advice on tools that a program can check. Each rule is a small generator in a table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, get_args

from toolkit.errors import refuse_unknown
from toolkit.files import Json, copied
from toolkit.schema.dialects import Source
from toolkit.schema.keywords import declared
from toolkit.schema.lint import structure, wording
from toolkit.schema.lint.providers import TARGETS
from toolkit.schema.tool import Tool
from toolkit.schema.validation import faults
from toolkit.words import gist

__all__ = ["TARGETS", "Finding", "by_severity", "fixes", "lint_tool", "lint_tools", "lookalikes"]

RULES = structure.RULES | wording.RULES
ALIKE = 0.8  # the share of their words that two descriptions have in common


class Finding(NamedTuple):
    rule: str
    severity: structure.Severity
    path: str
    message: str
    fix: Json | None = None  # one edit for the path, as in a variant


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(structure.Severity).index(finding.severity))


def fixes(findings: Iterable[Finding]) -> dict[str, Json]:
    """The mechanical fixes, as the edits of one variant. Where two set the same keyword, the first wins."""
    edits: dict[str, Json] = {}
    for finding in findings:
        if finding.fix:
            edits[finding.path] = finding.fix | edits.get(finding.path, {})
    return edits


def lint_tool(tool: Tool, target: str | None = None) -> list[Finding]:
    """The findings that need no other tool."""
    refuse_unknown([target] if target else [], TARGETS, "target")
    # The other rules trust the shape of each keyword, so they wait for a sound schema.
    if broken := [Finding("broken-schema", "error", path, message) for path, message in faults(tool)]:
        return broken
    rules, tool = RULES, _as_documented(tool)
    if target:  # its rules tell schemas apart by identity, and in Python one dict may stand in several places
        rules, tool = RULES | TARGETS[target], replace(tool, parameters=copied(tool.parameters))
    return [
        Finding(name, severity, note.path or tool.name, note.message, note.fix)
        for name, (severity, rule) in rules.items()
        for note in rule(tool)
    ]


def _as_documented(tool: Tool) -> Tool:
    """The MCP SDK sends a whole docstring as the description, so an `Args:` entry there describes a parameter."""
    own = declared(tool.parameters)
    bare = [
        name for name, each in tool.root.children.items() if isinstance(own.get(name), dict) and not each.description
    ]
    if not bare or ("\n" not in tool.description and ":" not in tool.description):
        return tool

    import docstring_parser

    with suppress(docstring_parser.ParseError, IndexError, ValueError):  # any text may be there
        entries = docstring_parser.parse(
            f"\n{tool.description}" if tool.description.startswith("Args:") else tool.description
        ).params
        said = {each.arg_name: " ".join((each.description or "").split()) for each in entries}
        described = {name: own[name] | {"description": said[name]} for name in bare if said.get(name)}
        return replace(tool, parameters=tool.parameters | {"properties": own | described}) if described else tool
    return tool


def lint_tools(tools: Sequence[Tool], target: str | None = None, file: Source | None = None) -> list[Finding]:
    """The findings on a set of tools, gravest first. `file` is where they were written."""
    findings = [*(finding for tool in tools for finding in lint_tool(tool, target)), *lookalikes(tools)]
    if file and file.dialect == "gemini":  # there the list is only how we read `nullable: true`
        findings = [each for each in findings if each.rule != "nullable-type"]
    excused = {("missing-description", path) for path in (file.indescribable if file else ())}
    findings = [each._replace(severity="info") if (each.rule, each.path) in excused else each for each in findings]
    return by_severity(findings)


def lookalikes(tools: Sequence[Tool]) -> Iterator[Finding]:
    described = [(tool.name, gist(tool.name), gist(tool.description)) for tool in tools]
    reported = set()
    for (first, first_name, these), (second, second_name, those) in combinations(described, 2):
        if first == second:
            yield Finding("duplicate-tool", "error", second, "Two tools have this name. Rename one.")
        elif second not in reported and these and len(these & those) >= ALIKE * len(these | those):
            if (these ^ those) & (first_name ^ second_name):
                continue  # one word is enough to tell two tools apart, if it is the word that their names turn on
            reported.add(second)
            message = f"Its description is nearly that of {first}. Say in each when to call it and not the other."
            yield Finding("similar-tools", "warning", second, message)
