"""Lint for whatever a user has at hand, and the rules that need a whole suite."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError, suggest
from toolkit.files import to_json
from toolkit.preview.trigger import PLACEHOLDER, map_text, parameters_along, templates
from toolkit.schema.dialects import tool_from
from toolkit.schema.lint import Finding, by_severity, lint_tools
from toolkit.schema.offer import untested_on_ollama
from toolkit.schema.tool import Tool
from toolkit.suite import Suite
from toolkit.suite.answer_key import unexpected_choices
from toolkit.suite.sources import read_source

# Other namespaces, such as `secrets.token`, are the platform's own. A bare name or a misspelt `properties` is a slip.
_MEANT_FOR_A_PARAMETER = re.compile(r"\{\{\s*(?i:prop|[\w-]+\s*\})")


def lint_suite(suite: Suite, target: str | None) -> list[Finding]:
    findings = lint_tools(suite.tools, target, suite.folder.tools_file if suite.folder else None)
    if any(finding.rule == "broken-schema" for finding in findings):  # nothing can be checked against it
        return findings
    findings += _settings(suite)
    if suite.problems:  # coverage means little until the answer key is sound
        rule = "faulty-label" if suite.select(variants=[]).problems else "faulty-variant"
        return by_severity([*findings, *(Finding(rule, "error", suite.name, problem) for problem in suite.problems)])
    for variant in suite.variants.values():
        if target == "ollama" and not suite.rewords_system(variant) and untested_on_ollama(suite.tools, variant):
            message = f"Variant {variant.name!r} changes only what Ollama drops. Say it in a description."
            findings.append(Finding("dropped-variant", "warning", next(iter(variant.edits)), message))
    return by_severity([*findings, *_untested(suite)])


def _settings(suite: Suite) -> Iterator[Finding]:
    try:
        previews = suite.previews
    except ParamlabError as error:
        yield Finding("faulty-setting", "error", suite.name, str(error))
        return
    for path in previews.ignored:
        message = "No document has a field of this name, so the search ignores it. Name its field under `filters`."
        yield Finding("ignored-filter", "warning", path, message)
    by_tool = templates(suite.settings.get("trigger"), suite.tools)
    for tool in suite.tools:
        known = ["{{properties" + path.removeprefix(tool.name).replace("[]", "[0]") + "}}" for path in tool.paths]
        for unknown in _unknown_placeholders(by_tool.get(tool.name), tool):
            in_full = unknown if "." in unknown else unknown.replace("{{", "{{properties.")
            message = f"The trigger's {unknown} names nothing. {suggest(in_full, known)}"
            yield Finding("unknown-placeholder", "error", tool.name, message)


def _unknown_placeholders(template: Any, tool: Tool) -> Iterator[str]:
    texts: list[str] = []
    map_text(template, texts.append)
    for braced in dict.fromkeys(each for text in texts for each in re.findall(r"\{\{[^{}]*\}\}", text)):
        if placeholder := PLACEHOLDER.fullmatch(braced):
            if parameters_along(placeholder, tool) is None:
                yield braced
        elif _MEANT_FOR_A_PARAMETER.match(braced):
            yield braced


def _untested(suite: Suite) -> Iterator[Finding]:
    coverage = suite.coverage()
    called = {call.tool for sample in suite.samples for call in sample.expect or ()}
    for tool in suite.tools:
        if tool.name not in called:
            yield Finding("untested-tool", "info", tool.name, "No sample expects a call to it. Add one.")
            continue
        for leaf in tool.root.leaves:
            if not coverage[leaf.path]:
                yield Finding("untested-parameter", "info", leaf.path, "No sample expects a value for it. Add one.")
            elif unseen := unexpected_choices(leaf, coverage[leaf.path]):
                yield Finding("untested-value", "info", leaf.path, f"No sample expects {to_json(unseen)}. Add some.")


def lint(source: Any, target: str | None = None) -> list[Finding]:
    """The findings, gravest first, on a suite, a suite's folder, or anything that `Suite.from_source` takes.

    `target` adds one provider's rules. Give `fixes(findings)` to `suite.with_variant` to measure the mechanical fixes.
    """
    if isinstance(source, Suite):
        return lint_suite(source, target)
    if isinstance(source, str | Path) and Path(source).expanduser().is_dir():
        return lint_suite(Suite.load(source, check=False), target)
    if isinstance(source, list | tuple):  # two of one name are a finding here, not a refusal
        return lint_tools([tool_from(each) for each in source], target)
    file = read_source(source).file
    return lint_tools(file.tools, target, file)
