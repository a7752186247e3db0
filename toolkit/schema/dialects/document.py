"""Tools in a JSON or YAML text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import indent
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_json, parse_yaml
from toolkit.files.outline import Node, masked, outline
from toolkit.files.parse import opening
from toolkit.files.rebase import Entry, Rearranged, former, rebased, refilled
from toolkit.files.splice import spliced
from toolkit.schema.dialects.catalog import NAMED, Named
from toolkit.schema.dialects.mcp_config import refuse_config
from toolkit.schema.dialects.recognition import CONTAINERS, ENVELOPES, SCHEMA_KEYS, WRAPPERS, Slot, members, slots
from toolkit.schema.dialects.spelling import beyond_openapi
from toolkit.schema.tool import Tool

FRONT_MATTER = re.compile(r"(\s*---[ \t]*\r?\n.*?^)(---[ \t]*(?:\r?\n|\Z)(.*))", re.DOTALL | re.MULTILINE)
_SHOWN = ("name", "description", "label", "displayName", "title", "type", "strict", "annotations", "provider", "model")


class Document:
    """A `Source`. The data may be a prompt's front matter, or a fragment such as `"parameters": {...}`."""

    def __init__(self, text: str, name: str) -> None:
        if text.lstrip().startswith("```"):
            raise ParamlabError("the tools are inside a Markdown code fence. Remove the lines that start with ```.")
        self.text, self.name = text, name
        self._data, self._rest, self.prompt = text, "", None
        first = opening(text)
        self._is_fragment, self._is_json = first == '"', first in ('"', "{", "[")
        if parts := FRONT_MATTER.match(text):
            self._data, self._rest, self.prompt = parts[1], parts[2], parts[3].replace("\r\n", "\n").strip() or None
        elif self._is_fragment:
            self._data = "{" + text + "\n}"
        self._value = parse_json(self._data) if self._is_json else parse_yaml(self._data)
        refuse_config(self._value)
        self._slots = list(slots(Slot(self._value))) if self._value and isinstance(self._value, dict | list) else []
        self.tools = tuple(map(self._read, self._slots))
        dialects = [slot.recognise()[0] for slot in self._slots]
        if not self.tools or (dialects == ["example"] and not self._is_json):  # nearly any text is YAML
            raise ParamlabError(
                "it holds no tools. The plainest form is a JSON list of {name, description, parameters}."
            )
        self.dialect = next((dialect for dialect in dialects if dialect != "plain"), "plain")

    def _read(self, slot: Slot) -> Tool:
        try:
            return slot.read(self.name)
        except ParamlabError as error:
            entry = next(iter(slot.entry.values())) if slot.is_keyed else slot.entry
            start = next((node.start for node in self._outline().walk() if node.value is entry), 0)
            line = self._data.count("\n", 0, len(self._data) - len(self._data[start:].lstrip())) + 1
            raise ParamlabError(f"line {line}: {error}") from None

    @property
    def indescribable(self) -> list[str]:
        root = self.tools[0].root
        by_dialect = {"example": [root, *root.children.values()], "json-schema": [root]}
        return [parameter.path for parameter in by_dialect.get(self.dialect, [])]

    def edited(self, tools: Sequence[Tool]) -> str:
        known = {tool.name: (slot, tool) for slot, tool in zip(self._slots, self.tools, strict=True)}
        entries: dict[int, list[Entry]] = {id(slot.holder): [] for slot in self._slots}  # by their holder
        slot = self._slots[0]
        for tool in tools:
            if former(tool.name) in known:
                slot, old = known.pop(former(tool.name))
                entries[id(slot.holder)].append((slot.index, _edited(slot, old, tool)))
            else:  # it goes beside the tool before it, in the same form
                entries[id(slot.holder)].append((None, _edited(slot, None, tool)))
        if slot.holder is not None:
            return self._with_data(spliced(self._data, self._refilled(self._value, entries)))
        [alone] = entries.values()
        if len(alone) == 1:
            return self._with_data(spliced(self._data, alone[0][1]))
        return spliced(self._as_list(), Rearranged(alone)) + self._rest

    def _refilled(self, value: Any, entries: dict[int, list[Entry]]) -> Any:
        """The value, with the entries in the holders that they belong to."""
        if isinstance(value, dict) and id(value) not in entries:
            return {key: self._refilled(each, entries) for key, each in value.items()}
        if not isinstance(value, dict | list):
            return value
        items = [self._refilled(each, entries) for each in members(value)]
        ours = {slot.index for slot in self._slots if slot.holder is value}
        filled = refilled(items, ours, entries.get(id(value), []))
        if isinstance(value, dict):
            return {name: fields for _, entry in filled for name, fields in entry.items()}
        return Rearranged(filled)

    def _as_list(self) -> str:
        """The text of a lone tool, as a list of one."""
        newline, data = "\r\n" if "\r\n" in self.text else "\n", self._data.rstrip()
        if self._is_json:
            return newline.join(["[", indent(data, "  "), "]", ""])
        *opening, tool = re.split(r"(?m)(?<=^---)(?:\r?\n| )", data.removesuffix("\n..."), maxsplit=1)
        return newline.join([*opening, "-", indent(tool, "  "), ""])

    def shown(self) -> str:
        """All but the tools themselves, such as an action's `api` block, is an ellipsis."""
        root = self._outline()
        hidden: list[Node] = []
        if self.dialect == "example":
            hidden += [node for node in root.walk() if isinstance(node.value, str)]
        elif self.dialect != "json-schema":
            hidden += _private(root, {tool.name for tool in self.tools} if self.dialect == "latitude" else set())
        return self._with_data(masked(self._data, root, hidden))

    def _outline(self) -> Node:
        return outline(self._data, self._value, json=self._is_json)

    def _with_data(self, data: str) -> str:
        return re.sub(r"(?:\r?\n)?}\Z", "", data[1:]) if self._is_fragment else data + self._rest


def _edited(slot: Slot, old: Tool | None, new: Tool) -> Json:
    """The slot's entry, changed from `old` to `new`. With no `old`, a new entry in the same form."""
    form = slot.recognise()[1]
    is_subset = isinstance(form, Named) and form.spelling.is_openapi
    if is_subset and beyond_openapi(new.parameters) - beyond_openapi(old.parameters if old else {}):
        whole = NAMED["gemini"].write(new)
        return rebased(slot.entry, form.write(old), whole) if old else whole
    return form.edited(slot.entry, old, replace(new, extra=old.extra | new.extra)) if old else form.write(new)


def _private(node: Node, names: set[str]) -> Iterator[Node]:
    for member in node.members:
        key = member.key and member.key.value
        if key is None or key in (*CONTAINERS, *ENVELOPES, *WRAPPERS, *names):
            yield from _private(member.node, names)
        elif key not in (*_SHOWN, *SCHEMA_KEYS):
            yield member.node
