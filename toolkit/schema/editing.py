"""Changing a raw schema at one parameter, and nowhere else.

Where a change passes through a `$ref` whose target others use too, the `$ref` first gets its own copy.
"""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, copied
from toolkit.schema import keywords
from toolkit.schema.keywords import declared, joined_to, listed, parts, referred, subschemas, tag_of
from toolkit.schema.tool import Condition, Keys, dependent_rules, own_rule

_ABOUT_THE_PROPERTY = ("description", "default", "title", "examples")
_DEFINITIONS = ("$defs", "definitions")
_DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")
# The keywords under which a parameter's children may be declared, and those under which they may be mentioned.
_DECLARING = ("allOf", "anyOf", "oneOf", "then", "else", "items", "prefixItems", "additionalItems")
_MENTIONING = (*_DECLARING, "if", "not", "contains", "dependentSchemas", "dependencies")
_MAX_PARTS = 1000


class SchemaEdit:
    """A private copy of a tool's schema that edits change in place. Parameters are named by their keys.

    An edit to a property reaches every branch of a union that declares it.
    """

    def __init__(self, schema: Json, *, unroll: bool = False) -> None:
        """Where the arguments hold more of their own kind, an edit reaches every level unless `unroll` is set."""
        self.root: Json = copied(schema)
        self._copies = Copies(self.root)
        self._copies.hoist(root_too=unroll)

    def finished(self) -> Json:
        self._copies.settle()
        return self.root

    def _parts(self, node: Any) -> list[Json]:
        """A value's parts, each safe to change."""
        walk = keywords.reach([node], lambda part: [self._copies.own(part), *joined_to(part)])
        found = list(islice(walk, _MAX_PARTS))
        if len(found) == _MAX_PARTS:  # each turn of a circle makes a new copy, so it never meets itself
            raise ParamlabError("its `$ref`s go round in a circle.")
        return found

    def _under(self, node: Any, through: Keys, followed: Keys = ()) -> Iterator[Json]:
        """A schema, and all that its `$ref`s and the keywords `through` lead to, each safe to change."""
        if not isinstance(node, dict):
            return
        yield node
        if "$ref" in node:
            reference = self._copies.original(node["$ref"])
            if reference not in followed:
                yield from self._under(self._copies.own(node), through, (*followed, reference))
        for inner in keywords.held(node, through):
            yield from self._under(inner, through, followed)

    def _schemas(self, keys: Keys, through: Keys = _MENTIONING) -> list[Json]:
        """All the schemas that say something about a parameter, and so may name its children."""
        nodes = [self.root]
        if keys:
            name, parents = keys[-1], self._schemas(keys[:-1], through)
            nodes = [declared(parent)[name] for parent in parents if name in declared(parent)]
        return [schema for node in nodes for schema in self._under(node, through)]

    def _homes(self, keys: Keys) -> list[Json]:
        """The schemas that have a parameter in their `properties`. Of a branch that only narrows it, none."""
        name, parents = keys[-1], self._schemas(keys[:-1], _DECLARING)
        narrowing: set[int] = set()
        for parent in parents:
            always = parts(self.root, parent)
            if any(name in declared(part) for part in always):
                for part in always:
                    for branch in keywords.branches(self.root, part):
                        narrowing.update(map(id, self._under(branch, _DECLARING)))
        return [parent for parent in parents if name in declared(parent) and id(parent) not in narrowing]

    def _declarations(self, keys: Keys) -> list[Json]:
        """A parameter's own schema in each of its homes."""
        if not keys:
            return [self.root]
        name, homes = keys[-1], self._homes(keys)
        for home in homes:
            if not isinstance(home["properties"][name], dict):  # `true` can take no keyword
                home["properties"][name] = {}
        return [home["properties"][name] for home in homes]

    def set(self, keys: Keys, keyword: str, value: Any) -> None:
        """Set a keyword where it already stands, or remove it with None."""
        nodes = self._declarations(keys)
        if keyword == "enum" and isinstance(value, list) and len(nodes) > 1:
            self._share_out(nodes, value)
            return
        for node in nodes:
            self._set(node, keyword, value)

    def _set(self, node: Json, keyword: str, value: Any) -> None:
        stands_inside = any(keyword in part for part in parts(self.root, node) if part is not node)
        schemas = self._parts(node) if stands_inside else [node]
        holding = [schema for schema in schemas if keyword in schema]
        if value is None:
            for schema in holding:
                del schema[keyword]
            return
        if holding:
            node = holding[0]
        elif keyword not in _ABOUT_THE_PROPERTY:  # beside the type, so null stays allowed
            node = next((part for part in keywords.reach([node], joined_to) if "type" in part), node)
        node[keyword] = copied(value)

    def _share_out(self, nodes: list[Json], values: list[Any]) -> None:
        """Set an `enum` in several branches. None gains another's value, since that may be what tells them apart."""
        views = [keywords.merged(self._parts(node)) for node in nodes]
        owned = [[view["const"]] if "const" in view else listed(view, "enum") for view in views]
        new = [value for value in values if not any(value in own for own in owned)]
        for node, view, own in zip(nodes, views, owned, strict=True):
            share = [value for value in values if not own or value in own or value in new]
            if "const" not in view or view["const"] not in share:
                self._set(node, "enum", share)

    def require(self, keys: Keys, is_required: bool) -> None:
        name = keys[-1]
        if is_required:
            for home in self._homes(keys):
                if name not in listed(home, "required"):
                    home["required"] = [*listed(home, "required"), name]
            return
        for parent in self._schemas(keys[:-1], _DECLARING):
            always = self._parts(parent)
            if any(name in declared(part) for part in always):
                for part in always:
                    if name in listed(part, "required"):
                        part["required"].remove(name)

    def require_when(self, keys: Keys, condition: Condition) -> None:
        """Make this the only condition on a parameter. An empty one leaves it none."""
        tests = {name: {"const": each[0]} if len(each) == 1 else {"enum": each} for name, each in condition.items()}
        for home in self._homes(keys):
            _forget_conditions(home, keys[-1])
            if condition:
                _add_condition(home, keys[-1], copied({"properties": tests, "required": list(tests)}))
            if home is self.root:
                _lower_conditions(home)

    def add(self, keys: Keys) -> None:
        for node in self._declarations(keys[:-1]):
            self._add(node, keys[-1])

    def _add(self, node: Json, name: str) -> None:
        """Add a property to an object, to an array's items, or to each object of a union."""
        schemas = self._parts(node)
        view = keywords.merged(schemas)
        options = [] if "properties" in view else keywords.alternatives(view)
        objects = [option for option in options if any(map(declared, self._under(option, _DECLARING)))]
        if isinstance(view.get("items"), dict):
            self._add(view["items"], name)
        elif objects:
            for option in objects:
                self._add(option, name)
        else:
            home = next((part for part in schemas if "properties" in part or part.get("type") == "object"), node)
            home.setdefault("properties", {})[name] = {}

    def remove(self, keys: Keys) -> None:
        name = keys[-1]
        for home in self._homes(keys):
            _forget_conditions(home, name, as_test=True)
        for parent in self._schemas(keys[:-1]):
            for keyword in ("properties", *_DEPENDENCIES):
                parent.get(keyword, {}).pop(name, None)
            for names in _name_lists(parent):
                names[:] = [each for each in names if each != name]
            if tag_of(parent) == name:
                del parent["discriminator"]
                if "oneOf" in parent and "anyOf" not in parent:  # with no tag, a value may fit several branches
                    parent["anyOf"] = parent.pop("oneOf")

    def move(self, keys: Keys, position: int) -> None:
        for home in self._homes(keys):
            names = [name for name in home["properties"] if name != keys[-1]]
            names.insert(position, keys[-1])
            home["properties"] = {name: home["properties"][name] for name in names}

    def rename(self, parent: Keys, names: dict[str, str]) -> None:
        """Rename several children at once, so that two can swap."""
        for schema in self._schemas(parent):
            for keyword in ("properties", *_DEPENDENCIES):
                if isinstance(schema.get(keyword), dict):
                    schema[keyword] = {names.get(name, name): value for name, value in schema[keyword].items()}
            for required in _name_lists(schema):
                required[:] = [names.get(name, name) for name in required]
            if (tag := tag_of(schema)) in names:
                schema["discriminator"]["propertyName"] = names[tag]

    def respell(self, keys: Keys, spellings: list[tuple[Any, Any]]) -> None:
        """Replace values, given as (old, new), wherever the schema names them for this parameter."""
        for schema in self._schemas(keys):
            for keyword in schema.keys() & {"enum", "const", "default"}:
                schema[keyword] = respelled(schema[keyword], spellings)
        tags = {str(old): str(new) for old, new in spellings}
        for parent in self._schemas(keys[:-1]):
            if tag_of(parent) == keys[-1] and isinstance(parent["discriminator"].get("mapping"), dict):
                note = parent["discriminator"]
                note["mapping"] = {tags.get(tag, tag): branch for tag, branch in note["mapping"].items()}


def _name_lists(schema: Json) -> list[list[Any]]:
    """The lists in which a schema names its properties."""
    needs = [each for keyword in _DEPENDENCIES for each in schema.get(keyword, {}).values()]
    return [each for each in (schema.get("required"), *needs) if isinstance(each, list)]


def _add_condition(schema: Json, name: str, test: Json) -> None:
    for rule in _rule_holders(schema):
        if rule.get("if") == test and isinstance(rule.get("then"), dict):
            rule["then"].setdefault("required", []).append(name)
            return
    rule = {"if": test, "then": {"required": [name]}}
    if "if" in schema:  # a schema has room for one, so any others stand under `allOf`
        schema.setdefault("allOf", []).append(rule)
    else:
        schema.update(rule)


def _rule_holders(schema: Json) -> list[Json]:
    return [schema, *keywords.held(schema, ["allOf"]), *dependent_rules(schema)]


def _lower_conditions(root: Json) -> None:
    """OpenAI and Anthropic refuse `allOf` at the root, so each condition there goes under a property that it needs."""
    for rule in list(keywords.held(root, ["allOf"])):
        if rule.keys() == {"if", "then"} and any(own_rule(rule)) and (needed := listed(rule["if"], "required")):
            dependents = root.setdefault("dependentSchemas", {})
            if not isinstance(dependents.setdefault(needed[0], {}), dict):
                continue
            dependents[needed[0]].setdefault("allOf", []).append(rule)
            root["allOf"].remove(rule)
            if not root["allOf"]:
                del root["allOf"]


def _forget_conditions(schema: Json, name: str, *, as_test: bool = False) -> None:
    """Drop the rules that require a property and, with `as_test`, those that depend on it too."""
    for rule in _rule_holders(schema):
        for condition, names in own_rule(rule):
            names[:] = [] if as_test and name in condition else [each for each in names if each != name]
            if rule["then"] == {"required": []} and "else" not in rule:
                del rule["if"], rule["then"]
    _drop_empty_rules(schema)
    for key, dependent in list(schema.get("dependentSchemas", {}).items()):
        if dependent and isinstance(dependent, dict) and not _drop_empty_rules(dependent):
            del schema["dependentSchemas"][key]
    if schema.get("dependentSchemas") == {}:
        del schema["dependentSchemas"]


def _drop_empty_rules(schema: Json) -> Json:
    if {} in listed(schema, "allOf"):
        schema["allOf"] = [rule for rule in schema["allOf"] if rule != {}]
        if not schema["allOf"]:
            del schema["allOf"]
    return schema


def respelled(value: Any, spellings: Iterable[tuple[Any, Any]]) -> Any:
    """The value, or each in a list, in its new spelling. `spellings` are pairs of old and new."""
    if isinstance(value, list):
        return [respelled(each, spellings) for each in value]
    return next((new for old, new in spellings if keywords.identical(old, value)), value)


def _referrers(root: Any) -> list[Json]:
    return [schema for schema in subschemas(root) if isinstance(schema.get("$ref"), str)]


def bare(schema: Json) -> Json:
    """A copy of a schema, less what may stand only once in a document."""
    own = {keyword: value for keyword, value in schema.items() if keyword not in (*_DEFINITIONS, "$schema")}
    return keywords.without(own, ["$id", "$anchor"])


def _name(reference: str) -> str:
    return reference.rpartition("/")[2]


class Copies:
    """The definitions added to a schema, in place, while it is changed."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._copied_from: dict[str, str] = {}  # a reference to each copy, and one to what it is a copy of
        self._had_definitions = "$defs" in root

    def _add(self, node: Json) -> Json:
        """Point a node's `$ref` to a new copy of its target, and give the copy."""
        copy = bare(referred(self._root, node))
        definitions = self._root.setdefault("$defs", {})
        stem = "".join(filter(str.isalnum, _name(node["$ref"]))) or "Root"
        name = next(f"{stem}{number}" for number in count(2) if f"{stem}{number}" not in definitions)
        self._copied_from[f"#/$defs/{name}"] = node["$ref"]
        definitions[name], node["$ref"] = copy, f"#/$defs/{name}"
        return copy

    def original(self, reference: str) -> str:
        """A reference as the author wrote it."""
        return self.original(self._copied_from[reference]) if reference in self._copied_from else reference

    def hoist(self, *, root_too: bool = False) -> None:
        """Make each `$ref` into the body of the schema, such as `#/properties/start`, point to a definition."""
        moved: dict[str, str] = {}
        waiting = _referrers(self._root)
        for node in waiting:
            reference = node["$ref"]
            if reference in moved:
                node["$ref"] = moved[reference]
            elif reference.rpartition("/")[0].removeprefix("#/") not in _DEFINITIONS:
                target = referred(self._root, node)
                if isinstance(target, dict) and (root_too or target is not self._root):
                    waiting += _referrers(self._add(node))
                    moved[reference] = node["$ref"]

    def own(self, node: Json) -> Any:
        """Follow a node's `$ref` in order to change its target, which is copied first if others use it too."""
        target = referred(self._root, node)
        if not isinstance(target, dict):
            return None
        is_shared = target is self._root or sum(other["$ref"] == node["$ref"] for other in _referrers(self._root)) > 1
        return self._add(node) if is_shared else target

    def settle(self) -> None:
        """Take back each copy that nothing uses, or that has not come to differ from its original."""
        for reference, earlier in reversed(self._copied_from.items()):
            original = referred(self._root, {"$ref": earlier})
            if not isinstance(original, dict):
                continue
            if repr(bare(original)) == repr(self._root["$defs"][_name(reference)]):  # the order of keys counts
                for node in _referrers(self._root):
                    if node["$ref"] == reference:
                        node["$ref"] = earlier
            elif original.get("$id") == earlier:
                del original["$id"]  # under an `$id`, a path to the copy would start from the wrong place
        if self._copied_from:
            self._drop_unused()
            for schema in reversed(list(subschemas(self._root))):  # inner unions first, as outer ones repeat them
                if tag_of(schema) and isinstance(schema["discriminator"].get("mapping"), dict):
                    self._update_mapping(schema["discriminator"]["mapping"], keywords.union(schema))

    def _drop_unused(self) -> None:
        definitions = self._root["$defs"]
        unused = {reference: definitions.pop(_name(reference)) for reference in self._copied_from}
        waiting = _referrers(self._root)
        for node in waiting:
            if node["$ref"] in unused:
                copy = definitions[_name(node["$ref"])] = unused.pop(node["$ref"])
                waiting += _referrers(copy)
        if not definitions and not self._had_definitions:
            del self._root["$defs"]

    def _update_mapping(self, mapping: Json, branches: list[Any]) -> None:
        """A discriminator's mapping repeats each branch: as a reference or, if it is a union itself, whole."""
        by_originals = {self._originals(branch): branch for branch in branches}
        for tag, old in mapping.items():
            originals = self._originals({"$ref": old} if isinstance(old, str) else old)
            if originals and originals in by_originals:
                new = by_originals[originals]
                mapping[tag] = new.get("$ref", old) if isinstance(old, str) else copied(new)

    def _originals(self, schema: Any) -> tuple[str, ...]:
        return tuple(self.original(node["$ref"]) for node in _referrers(schema))
