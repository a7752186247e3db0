"""Lint that needs a whole suite: its samples, variants and trigger."""

from collections.abc import Iterator

from toolkit.files import to_json
from toolkit.preview.trigger import templates, unknown_placeholders
from toolkit.schema.keywords import listed
from toolkit.schema.lint import Finding, lint, untested_on_ollama
from toolkit.suite import Suite


def lint_suite(suite: Suite, target: str | None = None) -> list[Finding]:
    on_ollama = _dropped_variants(suite) if target == "ollama" else ()
    return [*lint(suite.tools, target), *_placeholders(suite), *on_ollama, *_untested(suite)]


def _placeholders(suite: Suite) -> Iterator[Finding]:
    by_tool = templates(suite.settings.get("trigger"), suite.tools)
    for tool in suite.tools:
        for written in unknown_placeholders(by_tool.get(tool.name), tool):
            message = f"The trigger's {written} names no parameter. Write {{{{properties.NAME}}}} with one that exists."
            yield Finding("unknown-placeholder", "error", tool.name, message)


def _dropped_variants(suite: Suite) -> Iterator[Finding]:
    for variant in suite.variants.values():
        if untested_on_ollama(suite.tools, variant):
            message = f"Variant {variant.name!r} changes only what Ollama drops. Say it in a description."
            yield Finding("dropped-variant", "warning", next(iter(variant.edits)), message)


def _untested(suite: Suite) -> Iterator[Finding]:
    coverage = suite.coverage()
    for leaf in (leaf for tool in suite.tools for leaf in tool.root.leaves):
        expected = coverage.get(leaf.path, [])
        seen = [each for value in expected for each in (value if isinstance(value, list) else [value])]
        seen += [None, leaf.schema.get("default")]  # leaving a parameter out tests its default
        if not expected:
            yield Finding("untested-parameter", "info", leaf.path, "No sample expects a value for it. Add one.")
        elif unseen := [value for value in listed((leaf.item or leaf).schema, "enum") if value not in seen]:
            yield Finding("untested-value", "info", leaf.path, f"No sample expects {to_json(unseen)}. Add some.")
