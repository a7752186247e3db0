"""A variant's edits, each placed in source code or else listed."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import libcst as cst

from toolkit.adopting.code import Code, Unplaceable
from toolkit.adopting.literals import LANGUAGES, Literal, literals
from toolkit.adopting.python import NEEDS_CODE, NotFound, Python, shared
from toolkit.adopting.values import reword, text_of
from toolkit.files import Json, to_json
from toolkit.schema.variant import Variant
from toolkit.suite import Suite
from toolkit.words import counted, listing


class Placing:
    def __init__(self, suite: Suite, variant: Variant, sources: Mapping[Path, bytes]) -> None:
        self.placed: dict[str, Json] = {}
        self.unplaced: list[str] = []
        self._wordings, self._edits = suite.wordings, variant.changes
        self._code = Code({path: data for path, data in sources.items() if path.suffix == ".py"})
        self._python = Python(self._code, suite, variant)
        # Bytes that are not UTF-8 pass through unchanged.
        self._others = {
            path: data.decode(errors="surrogateescape") for path, data in sources.items() if path.suffix in LANGUAGES
        }
        self._splices: dict[Path, set[tuple[int, int, str]]] = defaultdict(set)
        for path, edit in self._edits.items():
            for keyword, value in edit.items():
                try:
                    self._place(path, keyword, value)
                    self.placed.setdefault(path, {})[keyword] = value
                except Unplaceable as reason:
                    self.unplaced.append(f"{path}: {reason}. Set this yourself: {keyword}: {to_json(value)}")

    def files(self) -> dict[Path, bytes]:
        files = self._code.files()
        for path, splices in self._splices.items():
            text = self._others[path]
            for start, end, new in sorted(splices, reverse=True):
                text = text[:start] + new + text[end:]
            files[path] = text.encode(errors="surrogateescape")
        return files

    def _place(self, path: str, keyword: str, value: Any) -> None:
        if keyword == "enum" and "values" in self._edits[path]:
            raise Unplaceable("the code must take the new values first")
        try:
            self._python.place(path, keyword, value)
        except NotFound:
            if keyword != "description":
                raise Unplaceable(NEEDS_CODE) from None
            self._replace_text(path, self._wordings[path], value or "")

    def _replace_text(self, path: str, old: str, new: str) -> None:
        found = self._strings[old] if old else []
        is_anothers = any(text == new for each, text in self._wordings.items() if each != path)
        if not found and new and not is_anothers and len(self._strings[new]) == 1:
            return  # it has been pasted in
        if not found:
            unread = f" ({listing(list(map(str, self._code.unread)))} could not be parsed)" if self._code.unread else ""
            lack = "no string there is its present text" if old else "it has no present text to look for"
            raise Unplaceable(f"its definition was not found in the source{unread}, and {lack}")
        if len(found) > 1:
            places = [f"{file}:{each.line}" if isinstance(each, Literal) else str(file) for file, each in found]
            raise Unplaceable(
                f"{counted(len(found), 'string')} have its present text, in {listing(list(dict.fromkeys(places)))}"
            )
        alike = (each for each, text in self._wordings.items() if text == old)
        if others := [each for each in alike if (self._edits.get(each, {}).get("description", old) or "") != new]:
            raise shared(others)
        [(file, literal)] = found
        if not isinstance(literal, Literal):
            reword(self._code, literal, old, new)
        elif new != old:
            if not new.isascii() and any("\udc80" <= each <= "\udcff" for each in self._others[file]):
                raise Unplaceable(f"{file} is not UTF-8")
            self._splices[file].add(literal.holding(new))

    @cached_property
    def _strings(self) -> dict[str | None, list[tuple[Path, Literal | cst.BaseExpression]]]:
        found: dict[str | None, list[tuple[Path, Literal | cst.BaseExpression]]] = defaultdict(list)
        for path, source in self._others.items():
            for literal in literals(path, source):
                found[literal.text].append((path, literal))
        for path in self._code.sources:
            nodes = self._code.nodes(path)
            # A docstring is read in ways of its own.
            passed = {each.value for each in nodes if isinstance(each, cst.Expr)}
            passed |= {
                side for each in nodes if isinstance(each, cst.ConcatenatedString) for side in (each.left, each.right)
            }
            for node in nodes:
                if isinstance(node, cst.BaseString) and node not in passed:
                    found[text_of(self._code, node)].append((path, node))
        return found
