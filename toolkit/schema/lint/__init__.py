"""Advice on tools that a program can check. Each rule is a small generator in a table."""

from toolkit.schema.lint.finding import Finding, by_severity, fixes
from toolkit.schema.lint.linter import lint, lint_tool
from toolkit.schema.lint.ollama import OLLAMA_DROPS, untested_on_ollama
from toolkit.schema.lint.targets import TARGETS

__all__ = ["OLLAMA_DROPS", "TARGETS", "Finding", "by_severity", "fixes", "lint", "lint_tool", "untested_on_ollama"]
