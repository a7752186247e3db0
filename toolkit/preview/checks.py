"""Lint for whatever a user has at hand: a suite, a tools file or Python values."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolkit.schema.dialects import read_tools, tool_from
from toolkit.schema.lint import Finding, by_severity
from toolkit.schema.lint import lint as lint_tools

if TYPE_CHECKING:
    from toolkit.suite import Suite


def lint(source: "Suite | str | Path | Iterable[Any]", target: str | None = None) -> list[Finding]:
    """The findings, gravest first, on a suite, a suite's folder, a tools file or a list of tools.

    `target` adds one provider's rules. Give `fixes(findings)` to `suite.with_variant` to measure the mechanical fixes.
    """
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if not path.is_dir():
            file = read_tools(path)
            return lint_tools(file.tools, target, file)
        from toolkit.suite import Suite  # late, since a tools file needs none of it

        return lint_suite(Suite.load(path, check=False), target)
    if isinstance(source, Iterable) and not isinstance(source, dict):
        return lint_tools([tool_from(each) for each in source], target)
    from toolkit.suite import Suite

    return lint_suite(source, target) if isinstance(source, Suite) else lint([source], target)


def lint_suite(suite: "Suite", target: str | None = None) -> list[Finding]:
    from toolkit.preview.suite_rules import findings

    of_tools = lint_tools(suite.tools, target, suite.folder.tools_file if suite.folder else None)
    if any(finding.rule == "broken-schema" for finding in of_tools):  # nothing can be checked against it
        return of_tools
    return by_severity([*of_tools, *findings(suite, target)])
