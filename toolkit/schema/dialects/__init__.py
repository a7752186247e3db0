"""Tools as each platform writes them: reading, converting and writing back."""

from toolkit.schema.dialects.python import tool_from
from toolkit.schema.dialects.reading import ToolsFile, parse_tools, read_tools
from toolkit.schema.dialects.table import DIALECTS

__all__ = ["DIALECTS", "ToolsFile", "parse_tools", "read_tools", "tool_from"]
