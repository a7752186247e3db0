"""Samples, their answer key, and the suite that holds them with the tools."""

from toolkit.suite.sample import Expected, Sample
from toolkit.suite.suite import Suite

__all__ = ["Expected", "Sample", "Suite"]
