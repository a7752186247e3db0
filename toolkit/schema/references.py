"""Giving a `$ref` its own copy of its target, so that a change in one place reaches no other."""

from itertools import count
from typing import Any

from toolkit.files import Json, copied
from toolkit.schema.keywords import listed, referred, subschemas

_DEFINITIONS = ("$defs", "definitions")


def _referrers(root: Any) -> list[Json]:
    return [schema for schema in subschemas(root) if isinstance(schema.get("$ref"), str)]


def _is_definition(reference: str) -> bool:
    return reference.rpartition("/")[0].removeprefix("#/") in _DEFINITIONS


def bare(schema: Json) -> Json:
    """A copy of a schema, less what may stand only once in a document."""
    copy: Json = copied({key: value for key, value in schema.items() if key not in (*_DEFINITIONS, "$schema")})
    for inner in subschemas(copy):
        inner.pop("$id", None)
        inner.pop("$anchor", None)
    return copy


class Copies:
    """The definitions added to a schema, in place, while it is changed."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._sources: dict[str, str] = {}  # the reference to each copy, and to what it was copied from
        self._had_definitions = "$defs" in root

    def _add(self, node: Json) -> Json:
        copy = bare(referred(self.root, node))
        definitions = self.root.setdefault("$defs", {})
        stem = "".join(filter(str.isalnum, node["$ref"].rpartition("/")[2])) or "Root"
        name = next(name for n in count(2) if (name := f"{stem}{n}") not in definitions)
        self._sources[f"#/$defs/{name}"] = node["$ref"]
        definitions[name], node["$ref"] = copy, f"#/$defs/{name}"
        return copy

    def original(self, reference: str) -> str:
        """A reference as the author wrote it."""
        return self.original(self._sources[reference]) if reference in self._sources else reference

    def hoist(self, *, root_too: bool = False) -> None:
        """Make each `$ref` into the body of the schema, such as `#/properties/start`, point to a definition."""
        moved: dict[str, str] = {}
        waiting = _referrers(self.root)
        for node in waiting:
            reference = node["$ref"]
            if reference in moved:
                node["$ref"] = moved[reference]
            elif not _is_definition(reference):
                found = referred(self.root, node)
                if isinstance(found, dict) and (root_too or found is not self.root):
                    waiting += _referrers(self._add(node))
                    moved[reference] = node["$ref"]

    def own(self, root: Json, node: Json) -> Any:
        """Follow a `$ref` in order to change its target, which is copied first if others use it too."""
        if not isinstance(found := referred(root, node), dict):
            return None
        is_shared = found is root or sum(other["$ref"] == node["$ref"] for other in _referrers(root)) > 1
        return self._add(node) if is_shared else found

    def settle(self) -> None:
        """Take back each copy that nothing uses, or that still says what its source says."""
        for reference, source in reversed(self._sources.items()):
            name, now = reference.rpartition("/")[2], referred(self.root, {"$ref": source})
            if isinstance(now, dict) and repr(bare(now)) == repr(self.root["$defs"][name]):
                for node in _referrers(self.root):
                    if node["$ref"] == reference:
                        node["$ref"] = source
            elif isinstance(now, dict) and now.get("$id") == source:
                del now["$id"]  # under an `$id`, a path to the copy would start from the wrong place
        if self._sources:
            self._drop_unused()
            self._follow_in_mappings()

    def _drop_unused(self) -> None:
        definitions = self.root["$defs"]
        unused = {reference: definitions.pop(reference.rpartition("/")[2]) for reference in self._sources}
        waiting = _referrers(self.root)
        for node in waiting:
            if node["$ref"] in unused:
                copy = definitions[node["$ref"].rpartition("/")[2]] = unused.pop(node["$ref"])
                waiting += _referrers(copy)
        if not definitions and not self._had_definitions:
            del self.root["$defs"]

    def _follow_in_mappings(self) -> None:
        """A discriminator's mapping repeats each branch: as a reference or, if it is a union itself, whole."""
        for union in reversed(list(subschemas(self.root))):
            mapping = discriminator(union).get("mapping")
            branches = {self._originals(branch): branch for branch in listed(union, "oneOf") + listed(union, "anyOf")}
            for tag, old in mapping.items() if isinstance(mapping, dict) else ():
                key = self._originals({"$ref": old} if isinstance(old, str) else old)
                if key and key in branches:
                    new = branches[key]
                    discriminator(union)["mapping"][tag] = new.get("$ref", old) if isinstance(old, str) else copied(new)

    def _originals(self, schema: Any) -> tuple[str, ...]:
        return tuple(self.original(node["$ref"]) for node in _referrers(schema))


def discriminator(union: Json) -> Json:
    """OpenAPI's note of the property that tells a union's branches apart, which pydantic writes too."""
    note = union.get("discriminator")
    return note if isinstance(note, dict) and isinstance(note.get("propertyName"), str) else {}
