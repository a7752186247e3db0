"""The commands that need only tools."""

import json
import sys
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING

import toolkit
from toolkit.commands.terminal import DONE, FAILED, say
from toolkit.errors import printable
from toolkit.files import Json
from toolkit.words import counted

if TYPE_CHECKING:
    from toolkit import Suite


def lint(options: Namespace) -> int:
    from toolkit.schema.lint import fixes

    findings = toolkit.lint(options.path, options.target)
    if options.format == "json":
        fields = "rule", "severity", "path", "message"
        say(json.dumps([{name: getattr(each, name) for name in fields} for each in findings], indent=2))
    else:
        for each in sorted(findings, key=lambda each: ["info", "warning", "error"].index(each.severity)):
            say(f"{each.severity:7} {each.path}: {each.message} [{each.rule}]")
        counts = Counter(each.severity for each in findings)
        say(", ".join(counted(number, severity) for severity, number in counts.items()) or "No findings.")
    if options.fix:
        say(_save_fixes(toolkit.Suite.load(options.path, check=False), fixes(findings)), sys.stderr)
    return FAILED if any(each.severity == "error" for each in findings) else DONE


def _save_fixes(suite: "Suite", edits: dict[str, Json]) -> str:
    """Add them as a variant that replaces none, and say what was done."""
    if not edits:
        return "There is nothing to fix."
    name = suite.free_name("linted", edits)
    if name in suite.variants:
        return f"The fixes are in the variant `{name}` already."
    suite.with_variant(name, edits).save()
    taken = "" if name == "linted" else ", since `linted` holds other edits"
    return f"Saved {counted(len(edits), 'fix', 'fixes')} as the variant `{name}`{taken}."


def convert(options: Namespace) -> int:
    from toolkit.schema import dialects
    from toolkit.suite.sources import read_source

    path = options.path
    source = toolkit.Suite.load(path, check=False) if path.is_dir() else read_source(path).file
    text, losses = dialects.convert(source.tools, options.to)
    say(printable(text) if sys.stdout.isatty() else text, is_data=True)
    for loss in losses:
        say(loss, sys.stderr)
    return DONE
