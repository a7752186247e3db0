"""Putting each new wording where it reaches the parameters that it is meant for, and nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.files.rebase import Renamed, former
from toolkit.schema.dialects.openapi.operations import Address, Api, Origin, pointer
from toolkit.schema.keywords import HOLD_A_LIST, HOLD_BY_NAME, HOLD_ONE, alternatives, held, merged, parts
from toolkit.schema.tool import Tool
from toolkit.words import listing

_ONLY_WORDINGS = "only descriptions are written to an OpenAPI file"
_OPENING = ("operationId", "summary", "name", "in", "type", "$ref", "allOf")
_HOLDING = {*HOLD_ONE, *HOLD_A_LIST, *HOLD_BY_NAME}


class Wording(NamedTuple):
    """What one place in a tool says, and should say."""

    tool: str
    path: str
    old: str
    new: str
    origins: list[Origin]  # outermost first, down to the one that has the description


class Placing:
    """Works out the `spec` that has as many of these tools' wordings as can be placed."""

    def __init__(self, api: Api, tools: Sequence[Tool]) -> None:
        self.api, self.spec = api, api.spec
        self.refusals: list[str] = []
        self.other_changes: list[str] = []
        self._references: dict[Address, set[Address]] = {}
        self._readers: dict[Address, list[Wording]] = defaultdict(list)
        wordings = list(self._wordings(tools))
        for wording in wordings:
            for origin in wording.origins:
                for address in origin.described_at:
                    self._readers[address].append(wording)
        self._objectors: dict[tuple[Address, str], list[str]] = {}
        shared = [each for each in wordings if each.new != each.old and not self._place(each)]
        for wording in shared:  # these come last, so that a copy takes the other new wordings with it
            if not self._give_own(wording):
                origin = wording.origins[0]
                self.refusals.append(
                    f"{wording.path}: its description is shared with {listing(self._sharing(origin, wording.new))}. "
                    f"To change it for all, edit {pointer(origin.described_at[0])} by hand."
                )

    def _wordings(self, tools: Sequence[Tool]) -> Iterator[Wording]:
        """Every place in each tool that has changed."""
        names = [former(tool.name) for tool in tools]
        if gone := sorted(self.api.operations.keys() - {*names}):
            self.other_changes.append(f"{listing(gone)}: {_ONLY_WORDINGS}, so no operation is removed or renamed.")
        elif [name for name in names if name in self.api.operations] != list(self.api.operations):
            self.other_changes.append(f"The tools keep their order, since {_ONLY_WORDINGS}.")
        for name, tool in zip(names, tools, strict=True):
            operation = self.api.operations.get(name)
            if name != tool.name or not operation:
                self.other_changes.append(f"{tool.name}: {_ONLY_WORDINGS}, so no operation gets this name.")
            if not operation or tool is operation.tool or repr(tool.written()) == repr(operation.tool.written()):
                continue
            if tool.description:
                origins = [Origin((operation.address,))]
                yield Wording(name, name, operation.tool.description, tool.description, origins)
            else:
                self.refusals.append(f"{name}: an operation with no description is sent with its summary or its path.")
            yield from self._compared(operation.tool, tool)

    def _compared(self, old: Tool, new: Tool) -> Iterator[Wording]:
        """Go through two schemas in step, whichever way each is cut into definitions."""
        waiting, seen = [(old.name, old.parameters, new.parameters)], set()
        for path, ours, theirs in waiting:
            if (id(ours), id(theirs)) in seen:
                continue
            seen.add((id(ours), id(theirs)))
            before, after = parts(old.parameters, ours), parts(new.parameters, theirs)
            (was, inside_before), (now, inside_after) = _contents(before), _contents(after)
            changed = [key for key in was | now if _once(was[key]) != _once(now[key])]
            reached = next((n for n, part in enumerate(before, 1) if "description" in part), len(before))
            texts = [str(merged(schemas).get("description") or "") for schemas in (before, after)]
            if origins := [origin for part in before[:reached] if (origin := self.api.origin(part))]:
                yield Wording(old.name, path, texts[0], texts[1], origins)
            elif texts[0] != texts[1]:
                self.refusals.append(f"{path}: the file has no schema here to hold a description.")
            if changed:
                keywords = listing([f"`{key}`" for key in changed])
                self.other_changes.append(f"{path}: {_ONLY_WORDINGS}, so the change to its {keywords} is not.")
            for step, schemas in inside_before.items():
                waiting += [(path + step[1], *pair) for pair in zip(schemas, inside_after.get(step, []), strict=False)]

    def _place(self, wording: Wording) -> bool:
        """Where the description stands now, or else on the property itself, if no one else would get it there."""
        for origin in (wording.origins[-1], wording.origins[0]) if wording.old else wording.origins[:1]:
            if not self._sharing(origin, wording.new):
                for address in origin.described_at:
                    self._describe(address, wording.new)
                return True
        return False

    def _give_own(self, wording: Wording) -> bool:
        """An operation may list a parameter of its own, in place of a shared one or its path's."""
        origin, operation = wording.origins[0], self.api.operations[wording.tool]
        if origin.entry is None:
            return False
        own, chain = origin.entry, self.api.followed(origin.entry)
        if own[: len(operation.address)] != operation.address:
            own = (*operation.address, "parameters", len(_at(self.spec, operation.address).get("parameters") or []))
        if self._using(own) - {wording.tool}:
            return False
        original = next((each for each in chain if each in origin.described_at), chain[-1])
        (key, value), *rest = _at(self.spec, original).items()
        if own == origin.entry != original:
            key = Renamed(key, "$ref")  # it takes over that line's comments
        self.spec = _with(self.spec, own, dict([(key, value), *rest]))
        for address in origin.described_at:
            self._describe(own + address[len(original) :], wording.new)
        return True

    def _describe(self, address: Address, text: str) -> None:
        fields = _at(self.spec, address) or {}
        # Nothing counts beside a `$ref` in 3.0, nor for FastMCP in a parameter's schema.
        if "$ref" in fields and "description" not in fields and (self.api.is_3_0 or address[-1] == "schema"):
            others = {key: value for key, value in fields.items() if key not in ("$ref", "allOf")}
            fields = {Renamed("allOf", "$ref"): [{"$ref": fields["$ref"]}, *fields.get("allOf", [])]} | others
        if "description" not in fields:  # it goes below what names the object, and not below all of its responses
            items = list(fields.items())
            place = max((n for n, key in enumerate(fields, 1) if key in _OPENING), default=0)
            fields = dict([*items[:place], ("description", text), *items[place:]])
        self.spec = _with(self.spec, address, fields | {"description": text})

    def _sharing(self, origin: Origin, text: str) -> list[str]:
        """The parameters and operations that would get this text there, and are not meant to."""
        for address in origin.described_at:
            if (address, text) not in self._objectors:
                readers = self._readers[address]
                others = self._using(address) - {each.tool for each in readers}
                self._objectors[address, text] = [each.path for each in readers if each.new != text] + sorted(others)
        return list(dict.fromkeys(name for address in origin.described_at for name in self._objectors[address, text]))

    def _using(self, address: Address) -> set[str]:
        """The operations that reach this object, be it only in a response."""
        return {name for length in range(1, len(address) + 1) for name in self._users.get(address[:length], ())}

    @cached_property
    def _users(self) -> dict[Address, set[str]]:
        users: dict[Address, set[str]] = defaultdict(set)
        hooks: list[Address] = [("webhooks", name) for name in _keys(self.api.spec.get("webhooks"))]
        starts = {name: [each.address, *each.entries] for name, each in self.api.operations.items()}
        for name, waiting in (starts | {pointer(hook): [hook] for hook in hooks}).items():
            for address in waiting:
                if name not in users[address]:
                    users[address].add(name)
                    waiting += self._referred_from(address)
        return users

    def _referred_from(self, address: Address) -> set[Address]:
        if address not in self._references:
            targets = map(self.api.located, set(_references(self.api.at(address))))
            self._references[address] = set(filter(None, targets))
        return self._references[address]


def _keys(value: Any) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _references(value: Any) -> Iterator[str]:
    """All that may be a reference, since a discriminator's mapping has some too."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, str) and each.startswith("#/"):
            yield each
        elif isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each


def _contents(schemas: list[Json]) -> tuple[dict[str, list[Any]], dict[tuple[str, str], list[Any]]]:
    """What a value's parts say besides its description, and the schemas in them by keyword and step of the path."""
    said: dict[str, list[Any]] = defaultdict(list)
    inside: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for schema in schemas:
        for keyword, value in schema.items():
            if keyword in ("description", "$ref", "$defs", "allOf") or (keyword == "required" and not value):
                continue
            if keyword in HOLD_BY_NAME and isinstance(value, dict):
                said[keyword] += [(name, each if isinstance(each, bool | list) else {}) for name, each in value.items()]
                for name, each in value.items():
                    inside[keyword, f".{former(name)}"].append(each)
            elif keyword in _HOLDING and isinstance(value, dict | list):
                said[keyword].append(len(inner := held(schema, [keyword])))
                if keyword not in ("anyOf", "oneOf") or len(alternatives(schema)) > 1:  # else it is one of the parts
                    inside[keyword, "[]" if keyword == "items" else ""] += inner
            elif keyword == "discriminator" and isinstance(value, dict):  # its mapping names definitions
                said[keyword].append((value.get("propertyName"), _keys(value.get("mapping"))))
            else:
                said[keyword].append(value)
    return said, inside


def _once(values: list[Any]) -> list[str]:
    """A definition that is joined twice is two parts after an edit."""
    return list(dict.fromkeys(map(repr, values)))


def _at(value: Any, address: Address) -> Any:
    for key in address:
        value = value[key]
    return value


def _with(value: Any, address: Address, new: Any) -> Any:
    """A copy with one part replaced or added. Nothing changes in place, since YAML's aliases share their objects."""
    if not address:
        return new
    key, rest = address[0], address[1:]
    if isinstance(key, str):
        return value | {key: _with(value.get(key), rest, new)}
    items = value or []
    return [*items[:key], _with(items[key] if rest else None, rest, new), *items[key + 1 :]]
