"""A run's results: DataFrames, text, HTML and files."""

from toolkit.report.run import Run

__all__ = ["Run"]
