"""Changing a JSON or YAML text as little as possible, so that its comments and layout survive an edit.

A comment at the end of a line belongs to the member on that line, and one directly above a member belongs to that one.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files.outline import ALIAS, BLOCK, COMMENT, FLOW, MERGE, Member, Node, outline, parse_either
from toolkit.files.parse import Json, same, to_json, to_yaml
from toolkit.files.rebase import Rearranged, former_keys

_COMMA = re.compile(rf"({COMMENT.pattern})|,")
_LINE = re.compile(rf"(?:\A|\n)(?:{COMMENT.pattern}|[^\n])*+")
_HEADING = re.compile(r" *:(?: +[&|>]\S*)* +(#.*)")  # the rest of a key's line, with the value below it
_LITERAL = ("|", ">")
_GENERATED: list[Json] = [
    {"ensure_ascii": is_ascii, **spacing}
    for spacing in ({}, {"separators": (",", ":")}, {"indent": 2})
    for is_ascii in (False, True)
]


def spliced(text: str, value: Any) -> str:
    """The JSON or YAML text, changed as little as possible to hold `value`."""
    if "\r\n" in text and text.count("\r\n") * 2 >= text.count("\n"):
        plain = text.replace("\r\n", "\n")
        changed = spliced(plain, value)
        return text if changed == plain else changed.replace("\n", "\r\n")
    old, is_json = parse_either(text)
    if same(old, value) or not (old or value):
        return text
    for style in _GENERATED if is_json and old else ():  # with no layout of its own to keep, this is far quicker
        if json.dumps(old, **style) == text.rstrip("\n"):
            return json.dumps(value, **style) + text[len(text.rstrip("\n")) :]
    if not old and not is_json:
        return "".join(f"{comment}\n" for comment in re.findall(r"#.*", text)) + to_yaml(value)
    text = "\n" + text  # so that the first line, like every other, follows a line break
    root = outline(text, old, json=is_json)
    # An edit can reach further than it looks, through an alias or the end of a `|` block. Those are then written out.
    for written_out in ((), (ALIAS,), (ALIAS, *_LITERAL)):
        changed = text[: root.start] + _Splicer(text, is_json, written_out).root(root, value) + text[root.end :]
        with suppress(ParamlabError):
            if same(parse_either(changed)[0] or None, value or None):
                return changed.removeprefix("\n")
    raise ParamlabError("this edit cannot be made without losing the file's layout. Make it by hand.")


class _Gap(NamedTuple):
    """The text between two members, less its comma."""

    beside: str  # the rest of the first one's line
    apart: str  # blank lines, and the comments above them, which belong to neither
    above: str  # the second one's own comments and indentation

    @classmethod
    def of(cls, text: str) -> "_Gap":
        text = _COMMA.sub(lambda match: match[1] or "", text)
        beside, *lines = _LINE.findall(" " + text)
        if not lines:
            return cls("", "", text)
        last_blank = max((number for number, line in enumerate(lines[:-1], 1) if line.isspace()), default=0)
        return cls(beside[1:], "".join(lines[:last_blank]), "".join(lines[last_blank:]))


@dataclass
class _Splicer:
    text: str
    json: bool
    written_out: tuple[str, ...]  # the styles that are not kept even where the value is the same
    changed_anchors: set[str] = field(default_factory=set)  # so far; their aliases are not kept either

    def root(self, node: Node, new: Any) -> str:
        if node.style != BLOCK or _is_like(node, new):
            return self._value(node, new)
        if new:
            return "\n" + to_yaml(new).rstrip("\n")
        return self._container(node, type(node.value)())  # an emptied file keeps its other comments

    def _value(self, node: Node, new: Any, *, in_flow: bool = True) -> str:
        if self._is_kept(node, new):
            return self.text[node.start : node.end]
        if _is_like(node, new):
            return self._container(node, new)
        if isinstance(new, str) and not self.json:
            return self._string(node, new, in_flow=in_flow)
        fresh = self._fresh(new, node.start, spread=node.style == FLOW and not node.members)
        # A list that is emptied, and brackets that are filled for the first time, keep the comments that stand in them.
        keeps_comments = node.style == FLOW and isinstance(new, type(node.value)) and (new == [] or not node.members)
        if keeps_comments and (comments := COMMENT.findall("\n".join(self._gaps(node)))):
            return "\n".join([fresh[0], *comments, fresh[1:].lstrip("\n")])
        return fresh

    def _is_kept(self, node: Node, new: Any) -> bool:
        if same(node.value, new):
            return not ((self.written_out or self.changed_anchors) and any(map(self._is_written_out, node.walk())))
        if node.anchor and node.style != ALIAS:
            self.changed_anchors.add(node.anchor)
        return False

    def _is_written_out(self, node: Node) -> bool:
        return node.style in self.written_out or (node.style == ALIAS and node.anchor in self.changed_anchors)

    def _container(self, node: Node, new: Any) -> str:
        merges = [member.node for member in node.members if member.key and member.key.value == MERGE]
        if isinstance(new, dict) and not self.written_out and not any(map(self._is_written_out, merges)):
            new = _less_inherited(node, new)
        items = list(new.items()) if isinstance(new, dict) else [(None, each) for each in new]
        indexes = _indexes(node, new)
        bodies = [
            self._new_member(node, key, each) if index is None else self._member(node, node.members[index], key, each)
            for index, (key, each) in zip(indexes, items, strict=True)
        ]
        gaps = self._gaps(node)
        if indexes == list(range(len(node.members))):
            inside = "".join(gap + body for gap, body in zip(gaps, [*bodies, ""], strict=True))
        else:
            inside = self._rearranged(node, gaps, indexes, bodies)
        return inside if node.style == BLOCK else self.text[node.start] + inside + self.text[node.end - 1]

    def _gaps(self, node: Node) -> list[str]:
        """The text before each member, and after the last."""
        bracket = 0 if node.style == BLOCK else 1
        ends = [node.start + bracket, *(member.node.end for member in node.members)]
        starts = [*(member.start for member in node.members), node.end - bracket]
        return [self.text[end:start] for end, start in zip(ends, starts, strict=True)]

    def _rearranged(self, node: Node, texts: list[str], indexes: list[int | None], bodies: list[str]) -> str:
        """The inside of a container whose members were added, removed or moved."""
        *gaps, last = map(_Gap.of, texts)
        if node.style == BLOCK:
            last = _Gap(texts[-1], "", "")
        besides = [gap.beside for gap in (*gaps[1:], last)]
        heading, gaps[0] = gaps[0].beside + gaps[0].apart, gaps[0]._replace(apart="")  # it stays at the top
        aparts, left_over = _aparts(gaps, indexes, is_list=isinstance(node.value, list))
        first = node.members[0].start
        line_break = "\n" + (" " * self._column(first) if node.style == BLOCK else self._margin(first))
        is_spread = node.style == BLOCK or any("\n" in text for text in texts[:-1])
        usual = line_break if is_spread else self._space()
        comma = "" if node.style == BLOCK else ","

        inside, beside = "", heading
        for place, (index, body) in enumerate(zip(indexes, bodies, strict=True)):
            lead = usual
            if index is not None:
                is_own = gaps[index].above.strip() or (index and place)
                lead = aparts.pop(0) + (gaps[index].above if is_own else usual)
            if place == 0 and "\n" not in texts[0]:  # the first member shares the line of its bracket or dash
                lead = re.sub(r"\S.*", "", texts[0]) + lead.lstrip()
            elif beside.strip() and "\n" not in lead:
                lead = line_break + lead.lstrip()
            inside += (comma if place else "") + beside + lead + body
            beside = "" if index is None else besides[index]
        has_last_comma = len("".join(last)) < len(texts[-1])
        closing = last.apart + last.above
        if comma and (beside + left_over).strip() and "\n" not in closing:
            closing = line_break + closing
        return inside + (comma if has_last_comma else "") + beside + left_over + closing

    def _member(self, parent: Node, member: Member, key: str | None, new: Any) -> str:
        """A comment between a key and its value moves above the key, if the new value leaves it no place."""
        edited = self._edited_member(parent, member, key, new)
        heading = member.key and _HEADING.match(self.text, member.key.end, member.node.end)
        if heading and heading[1] not in edited:
            return f"{heading[1]}\n{' ' * self._column(member.start)}{edited}"
        return edited

    def _edited_member(self, parent: Node, member: Member, key: str | None, new: Any) -> str:
        node, in_block = member.node, parent.style == BLOCK
        is_renamed = member.key is not None and member.key.value != key
        if node.start == node.end:  # a key or a dash with nothing after it
            is_same = new is None and not is_renamed
            return self.text[member.start : node.end] if is_same else self._new_member(parent, key, new)
        fits_its_line = not node.members and not (isinstance(new, dict | list) and new)
        if in_block and not (fits_its_line or _is_like(node, new) or self._is_kept(node, new)):
            return self._new_member(parent, key, new)
        head = self.text[member.start : node.start]
        if member.key and is_renamed:
            head = self._value(member.key, key) + self.text[member.key.end : node.start]
        return head + self._value(node, new, in_flow=not in_block)

    def _new_member(self, parent: Node, key: str | None, new: Any) -> str:
        first = parent.members[0].start
        if parent.style == BLOCK:
            lines = to_yaml([new] if key is None else {key: new}).rstrip("\n")
            return re.sub(r"\n(?=.)", "\n" + " " * self._column(first), lines)
        value = self._fresh(new, first, spread="\n" in self.text[parent.start : first])
        return value if key is None else f"{self._fresh(key, first)}: {value}"

    def _fresh(self, new: Any, beside: int, *, spread: bool = False) -> str:
        """A value in brackets. With `spread`, JSON's objects take several lines, indented like the one at `beside`."""
        if not self.json:
            return _flow(new)
        has_object = isinstance(new, dict) or (isinstance(new, list) and any(isinstance(each, dict) for each in new))
        if spread and has_object and (step := re.search(r"\n([ \t]+)\S", self.text)):
            return json.dumps(new, ensure_ascii=False, indent=step[1]).replace("\n", "\n" + self._margin(beside))
        return to_json(new)

    def _string(self, node: Node, new: str, *, in_flow: bool) -> str:
        """YAML text, in the style of the old text where that can hold it."""
        lines = new.removesuffix("\n").split("\n")
        margin = re.search(r"\n( +)\S", self.text[node.start : node.end])
        fits = all(line.isprintable() for line in lines) and lines[0][:1].strip() and lines[-1][-1:].strip()
        if node.style in _LITERAL and node.style not in self.written_out and margin and fits:
            sign = (node.style if len(lines) == 1 else "|") + ("" if new.endswith("\n") else "-")
            return sign + "".join(f"\n{margin[1]}{line}" if line else "\n" for line in lines)
        if node.style == "'" and new.isprintable():
            return "'" + new.replace("'", "''") + "'"
        return new if node.style != '"' and _is_plain(new, in_flow=in_flow) else _quoted(new)

    def _space(self) -> str:
        return " " if ", " in self.text or ": " in self.text else ""

    def _column(self, position: int) -> int:
        return position - self.text.rfind("\n", 0, position) - 1

    def _margin(self, position: int) -> str:
        line = self.text[position - self._column(position) : position]
        return line[: len(line) - len(line.lstrip())]


def _indexes(node: Node, new: Any) -> list[int | None]:
    """For each new member, the index of the old one that it continues."""
    if isinstance(new, Rearranged):
        return new.indexes
    if isinstance(new, dict):
        by_key = {member.key.value: index for index, member in enumerate(node.members) if member.key}
        was = former_keys(by_key, new)
        return [by_key[was[key]] if key in was else None for key in new]
    spare = {index: to_json(member.node.value) for index, member in enumerate(node.members)}
    found: list[int | None] = []
    for text in map(to_json, new):
        found.append(index := next((index for index in spare if spare[index] == text), None))
        spare.pop(index, None)  # type: ignore[arg-type]
    # An item that is not among the old ones was edited where it stands, unless that place is taken.
    return [place if index is None and place in spare else index for place, index in enumerate(found)]


def _aparts(gaps: list[_Gap], indexes: list[int | None], *, is_list: bool) -> tuple[list[str], str]:
    """The text that stays where it is: before each member that is kept, and after the last.

    A comment above an item of a list may be a heading, or an item that was commented out, so it outlasts the item.
    """
    kept, aparts, waiting = set(indexes), [], []
    for index, gap in enumerate(gaps):
        is_orphan = is_list and index not in kept
        waiting.append(gap.apart + (gap.above.rpartition("\n")[0] if is_orphan else ""))
        if index in kept:
            aparts.append("".join(filter(str.strip, waiting)) or waiting[0])
            waiting = []
    return aparts, "".join(filter(str.strip, waiting))


def _is_like(node: Node, new: Any) -> bool:
    """Whether the node's members can be edited into the new value's."""
    return bool(node.members and new) and isinstance(new, type(node.value))


def _less_inherited(node: Node, new: Json) -> Json:
    """A mapping with YAML's `<<` in place of the keys that it brings in."""
    own = {member.key.value: member.node.value for member in node.members if member.key}
    if MERGE not in own:
        return new
    return {MERGE: own[MERGE]} | {k: v for k, v in new.items() if k in own or not same(node.value.get(k, ...), v)}


def _is_plain(text: str, *, in_flow: bool) -> bool:
    needs_quotes = not text.isprintable() or to_yaml([text]).startswith(("- '", '- "'))
    return not needs_quotes and not (in_flow and re.search(r"[][{},:?]", text))


def _quoted(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in to_json(text))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        return value if _is_plain(value, in_flow=True) else _quoted(value)
    return to_json(value)
