"""Changing a raw schema at one parameter, and nowhere else."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from toolkit.files import Json, copied
from toolkit.schema import conditions
from toolkit.schema.keywords import branches, declared, listed, merged, parts, referred, subschemas

Keys = tuple[str, ...]
_ABOUT_THE_PROPERTY = ("description", "default", "title", "examples")


def _unshared(root: Json, node: Json) -> Any:
    """Follow a `$ref` in order to change its target, which is copied first if others use it too."""
    target = referred(root, node)
    if not isinstance(target, dict):
        return None
    users = sum(schema.get("$ref") == node["$ref"] for schema in subschemas(root))
    if users == 1 and node["$ref"].split("/")[1:-1] in (["$defs"], ["definitions"]):
        return target
    copy = {keyword: copied(value) for keyword, value in target.items() if keyword not in ("$defs", "$anchor")}
    definitions = root.setdefault("$defs", {})
    stem = "".join(filter(str.isalnum, node["$ref"].rpartition("/")[2])) or "Root"
    name = next(name for n in count(2) if (name := f"{stem}{n}") not in definitions)
    definitions[name], node["$ref"] = copy, f"#/$defs/{name}"
    return copy


class Draft:
    """A private copy of a tool's schema that edits change in place. Parameters are named by their keys."""

    def __init__(self, schema: Json) -> None:
        self.root: Json = copied(schema)

    def _node(self, keys: Keys) -> Json:
        if not keys:
            return self.root
        properties = self._home(keys)["properties"]
        if not isinstance(properties[keys[-1]], dict):
            properties[keys[-1]] = {}
        node: Json = properties[keys[-1]]
        return node

    def _holders(self, keys: Keys) -> Iterator[Json]:
        """The schemas that may declare or mention the children of a parameter."""
        schemas = list(parts(self.root, self._node(keys), _unshared))
        if isinstance(items := merged(schemas).get("items"), dict):
            schemas = list(parts(self.root, items, _unshared))
        yield from schemas
        for schema in schemas:
            yield from branches(self.root, schema, _unshared)
            yield from (schema[keyword] for keyword in ("if", "not") if isinstance(schema.get(keyword), dict))

    def _home(self, keys: Keys) -> Json:
        return next(holder for holder in self._holders(keys[:-1]) if keys[-1] in declared(holder))

    def set(self, keys: Keys, keyword: str, value: Any) -> None:
        """Set a keyword where it already stands, or remove it with None."""
        node = self._node(keys)
        stands_inside = keyword not in node and any(keyword in part for part in parts(self.root, node))
        if value is None:
            node.pop(keyword, None)
            if any(keyword in part for part in parts(self.root, node)):
                for part in parts(self.root, node, _unshared):
                    part.pop(keyword, None)
            return
        if stands_inside:
            node = next(part for part in parts(self.root, node, _unshared) if keyword in part)
        elif keyword not in _ABOUT_THE_PROPERTY and keyword not in node:  # beside the type, so null stays allowed
            node = next((part for part in parts(self.root, node, lambda *_: None) if "type" in part), node)
        node[keyword] = copied(value)

    def require(self, keys: Keys, required: bool) -> None:
        home = self._home(keys)
        if required and keys[-1] not in listed(home, "required"):
            home["required"] = [*listed(home, "required"), keys[-1]]
        elif not required:
            for holder in parts(self.root, home, _unshared):
                if keys[-1] in listed(holder, "required"):
                    holder["required"].remove(keys[-1])

    def require_when(self, keys: Keys, condition: conditions.Condition | None) -> None:
        conditions.declare(self._home(keys), keys[-1], condition)

    def add(self, keys: Keys) -> None:
        holders = list(self._holders(keys[:-1]))
        fitting = (holder for holder in holders if "properties" in holder or holder.get("type") == "object")
        next(fitting, holders[0]).setdefault("properties", {})[keys[-1]] = {}

    def remove(self, keys: Keys) -> None:
        conditions.forget(self._home(keys), keys[-1], as_test=True)
        for holder in list(self._holders(keys[:-1])):
            declared(holder).pop(keys[-1], None)
            if keys[-1] in listed(holder, "required"):
                holder["required"].remove(keys[-1])

    def move(self, keys: Keys, position: int) -> None:
        home = self._home(keys)
        names = [name for name in home["properties"] if name != keys[-1]]
        names.insert(position, keys[-1])
        home["properties"] = {name: home["properties"][name] for name in names}

    def rename(self, parent: Keys, names: dict[str, str]) -> None:
        """Rename several children at once, so that two can swap."""
        for holder in list(self._holders(parent)):
            for keyword in ("properties", "dependentRequired", "dependentSchemas"):
                if isinstance(holder.get(keyword), dict):
                    holder[keyword] = {names.get(name, name): value for name, value in holder[keyword].items()}
            for required in [listed(holder, "required"), *holder.get("dependentRequired", {}).values()]:
                required[:] = [names.get(name, name) for name in required]

    def respell(self, keys: Keys, spellings: list[tuple[Any, Any]]) -> None:
        """Replace values, given as (old, new), wherever the schema names them for this parameter."""
        mentions = [declared(holder).get(keys[-1]) for holder in self._holders(keys[:-1])]
        for mention in mentions:
            schemas = list(parts(self.root, mention, _unshared))
            for schema in [*schemas, *parts(self.root, merged(schemas).get("items"), _unshared)]:
                for key in schema.keys() & {"enum", "const", "default"}:
                    schema[key] = respelled(schema[key], spellings)


def respelled(value: Any, spellings: Iterable[tuple[Any, Any]]) -> Any:
    """The value, or each in a list, in its new spelling. `spellings` are pairs of old and new."""
    if isinstance(value, list):
        return [respelled(each, spellings) for each in value]
    same = (new for old, new in spellings if old == value and isinstance(old, bool) == isinstance(value, bool))
    return next(same, value)
