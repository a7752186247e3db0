"""A suite's files on disk: what was read from them, and writing back only what changed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json, decode, parse_yaml, read_bytes, to_yaml
from toolkit.files.disk import write_together
from toolkit.files.splice import spliced
from toolkit.schema import dialects
from toolkit.schema.dialects.losses import worded
from toolkit.schema.tool import Tool
from toolkit.suite.contents import Contents
from toolkit.suite.formats import FORMATS, read_records, read_samples, write_samples
from toolkit.suite.sample import Sample

_SUFFIXES = {
    "tools": (".json", ".jsonc", ".json5", ".yaml", ".yml", ".promptl", ".md", ".txt", ".tsv"),
    "samples": (*FORMATS, ".xls", ".ods", ".numbers"),  # the last three only to be refused by name
    "variants": (".yaml", ".yml", ".json"),
    "suite": (".yaml", ".yml", ".json"),
}


class Folder:
    """Shared by every suite that descends from one load, so each of them knows what is on disk now."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise ParamlabError(f"{path}: no such folder. A suite is a folder, and `paramlab new` makes one.")
        self.path, self._shown = path.resolve(), path
        names = sorted(each.name for each in path.iterdir())
        self._names = {role: self._name_of(role, names) for role in _SUFFIXES}
        if self._names["tools"] not in names:
            raise ParamlabError(f"{path}: it has no tools file, such as tools.json. {suggest('tools.json', names)}")
        self._bytes = {role: read_bytes(path / name) if name in names else None for role, name in self._names.items()}
        self._saved: Json = {}
        with located(self.place("tools")):
            self.tools_file = dialects.parse_tools(self._text("tools"), self.path.name)

    def _name_of(self, role: str, names: list[str]) -> str:
        found = [name for name in names if name.lower() in [role + suffix for suffix in _SUFFIXES[role]]]
        if len(found) > 1:
            raise ParamlabError(f"{self._shown}: it has both {found[0]} and {found[1]}. Keep one.")
        slips = (
            f"{role.removesuffix('s')}{end}"
            for suffix in _SUFFIXES[role]
            for end in (suffix, f"s{suffix}", f"s{suffix}.txt")
        )
        if not found and (slip := set(slips) & set(names)):
            raise ParamlabError(
                f"{self._shown / min(slip)}: this file would be passed over. Name it {role}.{min(slip).split('.')[1]}."
            )
        return found[0] if found else role + _SUFFIXES[role][0]

    def _text(self, role: str) -> str:
        return decode(self._bytes[role] or b"")

    def place(self, role: str, *keys: str) -> str:
        """A file's name and, given keys that lead to a place in it, the line."""
        text, at = self._text(role) if keys else "", 0
        for key in keys:
            found = re.compile(rf"""(?<![\w.]){re.escape(key)}["']?\s*:""").search(text, at)
            at = found.start() if found else at
        line = text.count("\n", 0, at) + 1
        return f"{self._shown / self._names[role]}{f': line {line}' if keys else ''}"

    def read_samples(self) -> list[Sample]:
        data = self._bytes["samples"]
        return read_samples(self.place("samples"), self.tools_file.tools, data) if data else []

    def read_mapping(self, role: str) -> Json:
        with located(self.place(role)):
            mapping = parse_yaml(self._text(role)) or {}
            if not isinstance(mapping, dict):
                raise ParamlabError("it must be a mapping, with a name and a colon before each entry.")
        return mapping

    def read_documents(self, name: str) -> list[Json]:
        # A suite may come from a stranger, so it cannot read outside its folder.
        if not (self.path / name).resolve().is_relative_to(self.path):
            raise ParamlabError(f"{self.place('suite', 'documents')}: the documents must be inside the suite's folder.")
        return read_records(str(self._shown / name), read_bytes(self._shown / name))

    def remember(self, suite: Contents) -> None:
        self._saved = _values(suite)

    def changed(self, suite: Contents) -> list[str]:
        return [role for role, value in _values(suite).items() if value != self._saved[role]]

    def tools_diff(self, suite: Contents) -> str:
        new, losses = dialects.with_tools(self.tools_file, suite.tools, suite.origins)
        on_disk = dialects.parse_tools(self._text("tools"), self.path.name)
        return dialects.diff(on_disk, new) + "".join(f"Not kept: {loss}\n" for loss in losses)

    def save(self, suite: Contents, dialect: str | None, lossy: bool) -> None:
        roles = list(dict.fromkeys([*self.changed(suite), *(["tools"] if dialect else [])]))
        for role in roles:
            path = self.path / self._names[role]
            if (read_bytes(path) if path.exists() else None) != self._bytes[role]:
                raise ParamlabError(
                    f"{self.place(role)} changed on disk after it was read, so nothing was saved. "
                    "Save to a new folder, or load the suite again."
                )
        names = self._names | ({"tools": dialects.file_name(dialect)} if dialect else {})
        contents = {role: self._content(role, suite, dialect, lossy) for role in roles}
        # A file that is written anew loses its layout and comments, so the first version stays beside it.
        rewritten = [
            *(["tools"] if dialect else []),
            *(["samples"] if "samples" in roles and self._has_own_layout() else []),
        ]
        backups = {f"{self._names[role]}.bak": self._bytes[role] or b"" for role in rewritten}
        new_backups = {name: data for name, data in backups.items() if not (self.path / name).exists()}
        write_together(self.path, new_backups | {names[role]: content for role, content in contents.items()})
        if names["tools"] != self._names["tools"]:
            (self.path / self._names["tools"]).unlink()
        self._names, self._bytes = names, self._bytes | contents
        if dialect:
            self.tools_file = dialects.parse_tools(self._text("tools"), self.path.name)
        self.remember(suite)

    def _has_own_layout(self) -> bool:
        before = self._bytes["samples"] or b""
        return before not in (
            b"",
            write_samples(self._names["samples"], self.read_samples(), self.tools_file.tools, before),
        )

    def _content(self, role: str, suite: Contents, dialect: str | None, lossy: bool) -> bytes:
        before = self._bytes[role] or b""
        if role == "samples":
            return write_samples(self._names[role], suite.samples, suite.tools, before)
        if role != "tools":
            value = suite.mappings[role]
            text = spliced(self._text(role), value) if self.read_mapping(role) else self._text(role) + to_yaml(value)
        else:
            known = [
                origin if origin in {tool.name for tool in self.tools_file.tools} else None for origin in suite.origins
            ]
            file, losses = dialects.with_tools(self.tools_file, suite.tools, known)
            text, losses = dialects.convert(suite.tools, dialect) if dialect else (file.text, losses)
            if losses and not lossy and not _holds(dialects.parse_tools(text, self.path.name).tools, suite.tools):
                raise ParamlabError(
                    f"{self.place(role)}: nothing was saved, as its dialect cannot hold every edit. {' '.join(losses)} "
                    'Save as plain JSON to keep them all. In Python that is dialect="plain"; lossy=True drops these.'
                )
        return text.encode("utf-8-sig" if before.startswith(b"\xef\xbb\xbf") else "utf-8", "backslashreplace")


def _holds(read: Sequence[Tool], wanted: Sequence[Tool]) -> bool:
    """Whether a file gives its tools back. Some of a dialect's remarks, such as on their order, are not losses."""
    found = {tool.name: (tool.description, tool.parameters) for tool in read}
    return all(found.get(t.name) in [(t.description, form.parameters) for form in (t, worded(t))] for t in wanted)


def _values(suite: Contents) -> dict[str, Any]:
    # Unlike equality, `repr` tells one order of properties from another.
    return {"tools": repr(suite.tools), "samples": suite.samples, **suite.mappings}
