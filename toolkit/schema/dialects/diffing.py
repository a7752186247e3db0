"""A diff of two tools files that is safe to show."""

import re
from collections.abc import Iterator
from difflib import unified_diff

from toolkit.files.outline import Node
from toolkit.schema.dialects.reading import ToolsFile
from toolkit.schema.dialects.recognition import CONTAINERS, ENVELOPES, SCHEMA_KEYS, WRAPPERS
from toolkit.schema.dialects.source import Source

_SHOWN = ("name", "description", "label", "displayName", "title", "type", "strict", "annotations", "provider", "model")
_CREDENTIAL = re.compile(r"(?i)\b(bearer |authorization\W+|api.?key\W+)[^\r\n]*")


def diff(old: ToolsFile, new: ToolsFile) -> str:
    """A unified diff, in which all but the tools themselves, such as an action's `api` block, is an ellipsis."""
    before, after = ([line.rstrip("\r") + "\n" for line in _masked(file).split("\n")] for file in (old, new))
    return "".join(unified_diff(before, after, "before", "after", n=2))


def _masked(file: ToolsFile) -> str:
    if file.dialect in ("ago", "json-schema"):
        return _CREDENTIAL.sub(r"\1…", file.text) if file.dialect == "ago" else file.text
    source = Source.of(file.text)
    root, text = source.outline(source.parse()), source.data
    if file.dialect == "example":
        nodes = [node for node in root.walk() if isinstance(node.value, str)]
    else:
        nodes = list(_private(root, {tool.name for tool in file.tools} if file.dialect == "latitude" else set()))
    for node in reversed(nodes):  # line numbers stay true
        lines = re.sub(r"(?m)^([ \t]*)\S.*", r"\1…", text[node.start : node.end])
        text = text[: node.start] + lines + text[node.end :]
    # An old token is often left behind in a comment.
    return source.holding(re.sub(r"(?m)(?:^|\s)(?://|#|/\*).*", lambda line: _CREDENTIAL.sub(r"\1…", line[0]), text))


def _private(node: Node, names: set[str]) -> Iterator[Node]:
    for member in node.members:
        key = member.key and member.key.value
        if key is None or key in (*CONTAINERS, *ENVELOPES, *WRAPPERS, *names):
            yield from _private(member.node, names)
        elif key not in (*_SHOWN, *SCHEMA_KEYS):
            yield member.node
