"""Lint for whatever a user has at hand: a suite, a tools file or Python values."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolkit.schema.dialects import read_tools, tool_from
from toolkit.schema.lint import Finding
from toolkit.schema.lint import lint as lint_tools

if TYPE_CHECKING:
    from toolkit.suite import Suite


def lint(source: "Suite | str | Path | Iterable[Any]", target: str | None = None) -> list[Finding]:
    """The findings, gravest first, on a suite, a suite's folder, a tools file or a list of tools.

    `target` adds one provider's rules. Give `fixes(findings)` to `suite.with_variant` to measure the mechanical fixes.
    """
    source = Path(source).expanduser() if isinstance(source, str | Path) else source
    if isinstance(source, Path) and not source.is_dir():
        file = read_tools(source)
        return lint_tools(file.tools, target, file)
    from toolkit.checks.suite_rules import lint_suite  # late, since a tools file needs none of it
    from toolkit.suite import Suite

    if isinstance(source, Path | Suite):
        return lint_suite(Suite.load(source, check=False) if isinstance(source, Path) else source, target)
    several = isinstance(source, Iterable) and not isinstance(source, dict)
    return lint_tools([tool_from(each) for each in (source if several else [source])], target)
