"""Where each value stands in a JSON or YAML text."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from toolkit.errors import ParamlabError
from toolkit.files.parse import JSON, YamlLoader, opening, parse_json, parse_yaml, plain_json, uncollected

BLOCK, FLOW, ALIAS = "block", "flow", "*"
MERGE = "<<"
COMMENT = re.compile(r"//.*|#.*|/\*(?s:.*?)(?:\*/|\Z)")
_BETWEEN = re.compile(r"[\s,:]*")
_DASH = re.compile(r"(?:#.*|[^-#])*+")
_NO_DATA = re.compile(r"\s*(#.*)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass
class Node:
    value: Any
    start: int
    end: int
    style: str = ""  # BLOCK, FLOW, ALIAS, or the sign that opens a YAML scalar
    members: list["Member"] = field(default_factory=list)
    anchor: str | None = None  # that it has in YAML or, if it is an alias, that it names

    def walk(self) -> Iterator["Node"]:
        yield self
        for member in self.members:
            yield from member.node.walk()


@dataclass
class Member:
    start: int  # of its key or dash, where it has one
    key: Node | None
    node: Node


def parse_either(text: str) -> tuple[Any, bool]:
    """A text's value, and whether it is JSON. YAML in flow style also opens with a bracket."""
    if opening(text) in ("{", "["):
        with suppress(ParamlabError):
            return parse_json(text), True
    return parse_yaml(text), False


@uncollected()
def outline(text: str, value: Any, *, json: bool, only: Container[int] | None = None) -> Node:
    """The places of the parts of `value`, which was parsed from `text`.

    `only` has the ids of the lists and objects whose members are needed. Plain JSON can skip the others'.
    """
    if json:
        plain = plain_json(text)
        return _json_node(plain, 0, value, only if plain == text else None)
    events = yaml.parse(text, YamlLoader)
    return _yaml_node(text, next(event for event in events if isinstance(event, yaml.NodeEvent)), events, value)


def comments(text: str, root: Node) -> Iterator[Node]:
    nodes = [root]
    for node in nodes:
        nodes += [each for member in node.members for each in (member.key, member.node) if each]
    scalars = [node for node in nodes if node.style not in (BLOCK, FLOW)]
    position = 0
    for start, end in [*sorted((node.start, node.end) for node in scalars), (len(text), len(text))]:
        yield from (Node(None, *found.span()) for found in COMMENT.finditer(text, position, start))
        position = end


def masked(text: str, root: Node, hidden: Iterable[Node]) -> str:
    """The text, line for line, with an ellipsis for these nodes and for comments, where old tokens get left behind."""
    pieces, position = [], 0
    for start, end in sorted((node.start, node.end) for node in (*hidden, *comments(text, root))):
        start, end = max(start, position), max(end, position)  # they may overlap
        pieces += [text[position:start], re.sub(r"\S(?:[^\r\n]*\S)?", "\0", text[start:end])]
        position = end
    return re.sub(r"\0(?:[^\S\r\n]*\0)*", "…", "".join([*pieces, text[position:]]))


def next_value(text: str, position: int) -> int:
    """In plain JSON, the place of the next value or closing bracket."""
    return _past(_BETWEEN, text, position)


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _json_node(text: str, position: int, value: Any, only: Container[int] | None = None) -> Node:
    start = next_value(text, position)
    if not isinstance(value, dict | list) or (only is not None and id(value) not in only):
        return Node(value, start, JSON.raw_decode(text, start)[1])
    members, position = [], start + 1
    for name in value if isinstance(value, dict) else range(len(value)):
        key = _json_node(text, position, name) if isinstance(value, dict) else None
        node = _json_node(text, key.end if key else position, value[name], only)
        members.append(Member((key or node).start, key, node))
        position = node.end
    return Node(value, start, next_value(text, position) + 1, FLOW, members)


def _yaml_node(text: str, event: Any, events: Iterator[Any], value: Any) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if not isinstance(event, yaml.CollectionStartEvent):
        style = ALIAS if isinstance(event, yaml.AliasEvent) else event.style or ""
        return Node(value, start, start + len(text[start:end].rstrip(" \t\r\n")), style, anchor=event.anchor)
    members: list[Member] = []
    bracket = end - 1  # `start` may be at an anchor
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        if isinstance(event, yaml.MappingStartEvent):
            key = _yaml_node(text, inner, events, getattr(inner, "value", None))
            node = _yaml_node(text, next(events), events, value.get(key.value) if value else None)
            if key.value == MERGE and value and MERGE not in value:  # its content is spread through `value`
                node = Node([MERGE], node.start, node.end, ALIAS, anchor=node.anchor)
            members.append(Member(key.start, key, node))
        else:
            node = _yaml_node(text, inner, events, value[len(members)] if value else None)
            dash = _past(_DASH, text, members[-1].node.end if members else start)
            members.append(Member(node.start if event.flow_style else dash, None, node))
    if event.flow_style:
        closing: Any = inner
        return Node(value, bracket, closing.end_mark.index, FLOW, members, event.anchor)
    end = _past(_REST_OF_LINE, text, members[-1].node.end)
    return Node(value, _block_start(text, members[0].start), end, BLOCK, members, event.anchor)


def _block_start(text: str, first_member: int) -> int:
    """A block takes in the comments above its first member, and so starts where the line before those ends."""
    start = first_member
    while (line_break := text.rfind("\n", 0, start)) >= 0 and _NO_DATA.fullmatch(text, line_break, start):
        start = line_break
    return start
