"""A suite's files on disk: what was read from them, and writing back only what changed."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json, decode, parse_yaml, read_bytes
from toolkit.files.disk import write_together
from toolkit.files.splice import spliced
from toolkit.schema import dialects
from toolkit.suite.contents import Contents
from toolkit.suite.formats import FORMATS, read_records, read_samples, write_samples
from toolkit.suite.sample import Sample, identified

_SUFFIXES = {
    "tools": (".json", ".jsonc", ".json5", ".yaml", ".yml", ".promptl", ".md", ".txt", ".tsv"),
    "samples": (*FORMATS, ".xls", ".ods", ".numbers"),  # the last three only to be refused by name
    "variants": (".yaml", ".yml", ".json"),
    "suite": (".yaml", ".yml", ".json"),
}


class Folder:
    """Shared by every suite that descends from one load, so each of them knows what is on disk now."""

    def __init__(self, path: Path, unwritten: Mapping[str, bytes | None] = {}) -> None:
        """`unwritten` stands in for the files of those names, and None for one that is to go."""
        if not path.is_dir() and not unwritten:
            raise ParamlabError(f"{path}: no such folder. A suite is a folder, and `paramlab new` makes one.")
        self.path, self._shown, self._unwritten = path.resolve(), path, dict(unwritten)
        present = {each.name for each in path.iterdir()} if path.is_dir() else set()
        names = sorted(name for name in {*present, *unwritten} if unwritten.get(name, b"") is not None)
        self._names = {role: self._name_of(role, names) for role in _SUFFIXES}
        if self._names["tools"] not in names:
            raise ParamlabError(f"{path}: it has no tools file, such as tools.json. {suggest('tools.json', names)}")
        self._bytes = {role: self._read(name) if name in names else None for role, name in self._names.items()}
        self._saved: Json = {}
        self._samples: tuple[Sample, ...] | None = None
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

    def _read(self, name: str) -> bytes:
        data = self._unwritten.get(name)
        return read_bytes(self._shown / name) if data is None else data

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

    def read_samples(self) -> tuple[Sample, ...]:
        if self._samples is None:
            data = self._bytes["samples"]
            self._samples = identified(read_samples(self.place("samples"), self.tools_file.tools, data) if data else [])
        return self._samples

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
        return read_records(str(self._shown / name), self._read(name))

    def remember(self, suite: Contents) -> None:
        self._saved = _values(suite)

    def changed(self, suite: Contents) -> list[str]:
        return [role for role, value in _values(suite).items() if value != self._saved[role]]

    def tools_diff(self, suite: Contents) -> str:
        new, losses = dialects.with_tools(self.tools_file, suite.tools, suite.origins)
        return dialects.diff(self._tools_on_disk(), new) + "".join(f"Not kept: {loss}\n" for loss in losses)

    def changed_on_disk(self) -> list[str]:
        paths = {role: self.path / name for role, name in self._names.items()}
        return [role for role, at in paths.items() if (read_bytes(at) if at.exists() else None) != self._bytes[role]]

    def holding(self, suite: Contents, dialect: str | None) -> "Folder":
        """The folder as it would be with this suite saved in it. Nothing is written."""
        roles = dict.fromkeys([*self.changed(suite), *(["tools"] if dialect else [])])
        new = self._rewritten(roles, suite, dialect)
        if all(new._bytes[role] == self._bytes[role] for role in ("tools", "samples")) and "samples" not in roles:
            new._samples = suite.samples  # reading them again is most of a save's time
        elif "tools" in roles and "samples" not in roles and not new._gives(suite.samples):
            return self._rewritten([*roles, "samples"], suite, dialect)  # as a table's cells are read by the schema
        return new

    def become(self, new: "Folder", suite: Contents, *, is_converted: bool) -> None:
        """Write the files that `holding` made."""
        # A file that is written anew loses its layout and comments, so the first version stays beside it.
        rewritten = [
            *(["tools"] if is_converted else []),
            *(["samples"] if self._names["samples"] in new._unwritten and self._has_own_layout() else []),
        ]
        backups = {f"{self._names[role]}.bak": self._bytes[role] or b"" for role in rewritten}
        new_backups = {name: data for name, data in backups.items() if not (self.path / name).exists()}
        files = {name: data for name, data in new._unwritten.items() if data is not None}
        write_together(self.path, new_backups | files)
        for name in new._unwritten.keys() - files.keys():
            (self.path / name).unlink()
        written = {role: name for role, name in new._names.items() if name in files}
        self._names |= written
        self._bytes |= {role: files[name] for role, name in written.items()}
        if is_converted:
            self.tools_file = new.tools_file
        self.remember(suite)

    def _rewritten(self, roles: Collection[str], suite: Contents, dialect: str | None) -> "Folder":
        for role in (role for role in self.changed_on_disk() if role in roles):
            raise ParamlabError(
                f"{self.place(role)} changed on disk after it was read. Save to a new folder, or load the suite again."
            )
        names = self._names | ({"tools": dialects.file_name(dialect)} if dialect else {})
        replaced = dict.fromkeys(self._names[role] for role in roles)
        return Folder(self.path, replaced | {names[role]: self._content(role, suite, dialect) for role in roles})

    def _gives(self, samples: Sequence[Sample]) -> bool:
        try:
            return self.read_samples() == samples
        except ParamlabError:
            return False

    def _tools_on_disk(self) -> dialects.ToolsFile:
        """Unlike `tools_file`, which edits are written into, this follows each save."""
        return dialects.parse_tools(self._text("tools"), self.path.name)

    def _has_own_layout(self) -> bool:
        name, before, tools = self._names["samples"], self._bytes["samples"], self._tools_on_disk().tools
        return bool(before) and before != write_samples(name, read_samples(name, tools, before), tools, before or b"")

    def _content(self, role: str, suite: Contents, dialect: str | None) -> bytes:
        before = self._bytes[role] or b""
        if role == "samples":
            return write_samples(self._names[role], suite.samples, suite.tools, before)
        if role != "tools":
            # Filled in place, an emptied YAML file would go on as JSON.
            is_emptied = self._text(role).strip() == "{}" and not self._names[role].endswith(".json")
            text = spliced("" if is_emptied else self._text(role), suite.mappings[role])
        elif dialect:
            text = dialects.convert(suite.tools, dialect)[0]
        else:
            names = {tool.name for tool in self.tools_file.tools}
            origins = [origin if origin in names else None for origin in suite.origins]
            text = dialects.with_tools(self.tools_file, suite.tools, origins)[0].text
        return text.encode("utf-8-sig" if before.startswith(b"\xef\xbb\xbf") else "utf-8", "backslashreplace")


def _values(suite: Contents) -> dict[str, Any]:
    # Unlike equality, `repr` tells one order of properties from another.
    return {"tools": repr(suite.tools), "samples": suite.samples, **suite.mappings}
