"""A suite's files: which they are, and what they hold."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json, decode, read_bytes
from toolkit.files.disk import Reader
from toolkit.files.outline import parse_either
from toolkit.schema.dialects import Source, parse_tools
from toolkit.suite.formats import FORMATS, read_records
from toolkit.suite.samples_file import SamplesFile

# The endings of the file in each role. A new file gets the first.
_SUFFIXES = {
    "tools": (".json", ".jsonc", ".json5", ".yaml", ".yml", ".promptl", ".md", ".txt", ".tsv"),
    "samples": (*FORMATS, ".xls", ".ods", ".numbers"),  # the last three only to be refused by name
    "variants": (".yaml", ".yml", ".json"),
    "suite": (".yaml", ".yml", ".json"),
}
ROLES = {role + suffix: role for role, suffixes in _SUFFIXES.items() for suffix in suffixes}


class SuiteFiles:
    """The contents of a suite's files at one moment, by name. They never change, and may not be on disk yet."""

    def __init__(self, path: Path, contents: Mapping[str, bytes]) -> None:
        self.path, self.contents = path, dict(contents)  # the path as it was given, for messages
        self.home = path.resolve()
        self.names = {role: role + suffixes[0] for role, suffixes in _SUFFIXES.items()}
        for role in _SUFFIXES:
            found = [name for name in contents if ROLES.get(name.lower()) == role]
            if len(found) > 1:
                raise ParamlabError(f"{path}: it has both {found[0]} and {found[1]}. Keep one.")
            self.names[role] = found[0] if found else self.names[role]

    @classmethod
    def read(cls, path: Path) -> "SuiteFiles":
        if not path.is_dir():
            raise ParamlabError(f"{path}: no such folder. A suite is a folder, and `paramlab new` makes one.")
        reader = Reader(path)
        contents = {name: reader.read(name) for name in reader.names if name.lower() in ROLES}
        files = cls(path, {name: data for name, data in contents.items() if data is not None})
        for role in (role for role, name in files.names.items() if name not in files.contents):
            _refuse_misnamed(path, role, reader.names)
        if files.names["tools"] not in files.contents:
            hint = suggest("tools.json", reader.names)
            raise ParamlabError(f"{path}: it has no tools file, such as tools.json. {hint}")
        if (name := files.documents_name) and (documents := reader.read(name)) is not None:
            files.contents[name] = documents
        return files

    def data(self, role: str) -> bytes:
        return self.contents.get(self.names[role], b"")

    def place(self, role: str, *keys: str) -> str:
        """A file's name and, given keys that lead to a place in it, the line."""
        if not keys:
            return str(self.path / self.names[role])
        text, at = decode(self.data(role)), 0
        for key in keys:
            found = re.compile(rf"""(?<![\w.]){re.escape(key)}["']?\s*:""").search(text, at)
            at = found.start() if found else at
        line = text.count("\n", 0, at) + 1
        return f"{self.place(role)}: line {line}"

    @cached_property
    def tools_file(self) -> Source:
        with located(self.place("tools")):
            return parse_tools(decode(self.data("tools")), self.home.name)

    @cached_property
    def samples_file(self) -> SamplesFile:
        data = self.data("samples")
        return SamplesFile(self.place("samples"), data, self.tools_file.tools if data else ())

    def mapping(self, role: str) -> Json:
        with located(self.place(role)):
            mapping = parse_either(decode(self.data(role)))[0] or {}
            if not isinstance(mapping, dict):
                raise ParamlabError("it must be a mapping, with a name and a colon before each entry.")
        return mapping

    @property
    def documents_name(self) -> str:
        settings = self.mapping("suite")
        with located(self.place("suite", "documents")):
            return documents_named(settings, self.home)

    def documents(self) -> list[Json]:
        if not (name := self.documents_name):
            return []
        if name not in self.contents:
            raise ParamlabError(f"{self.path / name}: No such file or directory.")
        return read_records(str(self.path / name), self.contents[name])


def read_variant(path: Path) -> tuple[str, Json]:
    """The name and the edits of a file's one variant."""
    data = read_bytes(path)
    with located(path):
        variants = parse_either(decode(data))[0]
        if not isinstance(variants, dict) or [type(each) for each in variants.values()] != [dict]:
            raise ParamlabError("it must hold one variant: a name, and under that the edits.")
    [(name, edits)] = variants.items()
    return name, edits


def documents_named(settings: Json, home: Path) -> str:
    search = settings.get("search")
    name = str(search.get("documents") or "") if isinstance(search, dict) else ""
    # A suite may come from a stranger, so it cannot reach outside its folder.
    if not (home / name).resolve().is_relative_to(home):
        raise ParamlabError("the documents must be inside the suite's folder.")
    return name


def _refuse_misnamed(path: Path, role: str, names: list[str]) -> None:
    """Such as sample.csv, or variants.yaml.txt as Notepad saves it."""
    for suffix in _SUFFIXES[role]:
        for slip in (role.removesuffix("s") + suffix, f"{role}s{suffix}", f"{role}{suffix}.txt"):
            if slip in names:
                raise ParamlabError(f"{path / slip}: this file would be passed over. Name it {role}{suffix}.")
