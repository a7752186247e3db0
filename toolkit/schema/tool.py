"""A tool, the tree of its parameters, the paths that name them, and when each is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json, to_json
from toolkit.schema.keywords import (
    branches,
    declarations,
    declared,
    held,
    listed,
    merged,
    parts,
    positional,
    required_by,
    subschemas,
    types,
    ways,
)

MAX_PARAMETERS = 20_000
MAX_NESTING = 30

Keys = tuple[str, ...]
Condition = dict[str, list[Any]]  # each sibling's name, and the values of it that count


@dataclass(frozen=True, eq=False)
class Parameter:
    """One place in a tool's arguments. The root stands for the arguments as a whole, under the tool's name."""

    path: str
    keys: Keys  # the property names that lead here
    raw: Any = field(repr=False)  # the schema as written
    schema: Json = field(repr=False)  # the same, flattened: `$ref`, `allOf` and a nullable union are followed
    required: bool
    children: dict[str, "Parameter"] = field(repr=False)  # an array's children are the properties of its elements
    item: "Parameter | None" = field(repr=False)  # an array's element
    is_open: bool = False  # it says that it takes keys besides its children

    @property
    def name(self) -> str:
        return self.keys[-1] if self.keys else self.path

    @property
    def description(self) -> str:
        return str(self.schema.get("description") or "")

    @property
    def element(self) -> "Parameter":
        """What holds one value: an array's item, or else the parameter itself."""
        return self.item or self

    @property
    def with_item(self) -> list["Parameter"]:
        """The parameter and, for an array, its item, which has no path of its own in `Tool.paths`."""
        return [self, self.item] if self.item else [self]

    @property
    def choices(self) -> list[Any]:
        return listed(self.element.schema, "enum")

    @cached_property
    def type(self) -> str:
        """The one JSON type besides null, or "" where there are several or none."""
        names = types(self.schema)
        if self.item and not names:
            return "array"
        return names[0] if len(names) == 1 else ""

    @property
    def is_free_text(self) -> bool:
        return self.type == "string" and not self.schema.keys() & {"enum", "const", "format", "pattern"}

    @cached_property
    def leaves(self) -> list["Parameter"]:
        """The parameters at or below this one that get a score."""
        return [parameter for parameter in self.walk() if parameter.keys and not parameter.children]

    def walk(self) -> Iterator["Parameter"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def child_path(self, name: str) -> str:
        return f"{self.element.path}.{name}"

    def nearest(self, keys: Keys) -> tuple["Parameter", Keys]:
        """The last parameter that the keys lead to, and the keys that go beyond it."""
        if keys and keys[0] in self.children:
            return self.children[keys[0]].nearest(keys[1:])
        return self, keys


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Json = field(default_factory=lambda: {"type": "object", "properties": {}})  # raw JSON Schema
    extra: Json = field(default_factory=dict)  # what a dialect says about the tool itself, such as MCP annotations

    @cached_property
    def root(self) -> Parameter:
        with located(self.name):
            try:
                return _Tree(self.parameters, enters_unions=True).grow(self.name, (), self.parameters)
            except ParamlabError:  # unions that refer to each other can have too many paths to list
                return _Tree(self.parameters, enters_unions=False).grow(self.name, (), self.parameters)

    @cached_property
    def paths(self) -> dict[str, Parameter]:
        """The root and every parameter, in order."""
        return {parameter.path: parameter for parameter in self.root.walk()}

    @property
    def is_strict(self) -> bool:
        """Whether it says `strict: true` itself."""
        return self.extra.get("strict") is True

    def written(self) -> Json:
        """All that a model is told of it."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    def parent(self, parameter: Parameter) -> Parameter:
        return self.root.nearest(parameter.keys[:-1])[0]

    def description_at(self, path: str) -> str:
        return self.description if path == self.name else self.paths[path].description


@dataclass
class _Tree:
    """Grows the parameters of one tool, and counts them."""

    root: Json
    enters_unions: bool
    size: int = 0

    def grow(
        self, path: str, keys: Keys, raw: Any, required: bool = True, above: frozenset[int] = frozenset()
    ) -> Parameter:
        """`above` has the ids of the schemas that lead here. A schema that comes round again ends in one leaf."""
        if self.size > MAX_PARAMETERS or len(keys) > MAX_NESTING:
            raise ParamlabError(f"it is past the limit of {MAX_PARAMETERS:,} parameters or {MAX_NESTING} levels.")
        self.size += 1
        schemas = parts(self.root, raw)
        leaf = Parameter(path, keys, raw, merged(schemas), required, {}, None)
        if not above.isdisjoint(map(id, schemas)):
            return leaf
        inside = above.union(map(id, schemas))
        if isinstance(leaf.schema.get("items"), dict):
            item = self.grow(f"{path}[]", keys, leaf.schema["items"], True, inside)
            is_one_leaf = item.item or positional(leaf.schema)  # a list of lists, or a tuple
            return replace(leaf, children={} if is_one_leaf else item.children, item=item)

        cases = [branch for schema in schemas for branch in branches(self.root, schema)]
        options = ways(self.root, raw) if cases else [schemas]
        properties = {name: _joined(raws, "allOf") for name, raws in declarations(schemas).items()}
        if keys and not properties:
            are_objects = len(options) > 1 and all(any("properties" in each for each in option) for option in options)
            if not (self.enters_unions and are_objects and above.isdisjoint(map(id, cases))):
                return leaf
            inside = inside.union(map(id, cases))
        for name, raws in declarations(cases).items():
            properties.setdefault(name, _joined(raws, "anyOf"))
        required_in = [required_by(option) for option in options]
        children = {
            name: self.grow(f"{path}.{name}", (*keys, name), child, all(name in each for each in required_in), inside)
            for name, child in properties.items()
        }
        return replace(leaf, children=children, is_open=any(map(_is_open, schemas + cases)))


def _is_open(schema: Json) -> bool:
    return schema.get("additionalProperties", False) is not False or "patternProperties" in schema


def _joined(raws: list[Any], joiner: str) -> Any:
    """One schema for a property that may be declared several times, which still shows its description and type."""
    if len(raws) == 1:
        return raws[0]
    joined: Json = {joiner: raws}
    schemas = [raw if isinstance(raw, dict) else {} for raw in raws]
    if descriptions := [schema["description"] for schema in schemas if "description" in schema]:
        joined["description"] = descriptions[0]
    kind = schemas[0].get("type")
    if kind and all(schema.get("type") == kind and schema.get("nullable") is None for schema in schemas):
        joined["type"] = kind
    return joined


def candidates(tools: Sequence[Tool], path: str) -> list[tuple[Tool, Parameter]]:
    """All that a path could name: it is read as a full path, or else as one that drops the tool's name."""
    full = [(tool, tool.paths[path]) for tool in tools if path.startswith(tool.name) and path in tool.paths]
    return full or [(tool, tool.paths[f"{tool.name}.{path}"]) for tool in tools if f"{tool.name}.{path}" in tool.paths]


def find(tools: Sequence[Tool], path: str) -> tuple[Tool, Parameter]:
    """The one tool and parameter that a path names. A tool's own path gives its root."""
    found = candidates(tools, path)
    if len(found) == 1:
        return found[0]
    if found:
        raise ParamlabError(f"{path!r} is ambiguous. Write one of: {', '.join(p.path for _, p in found)}.")
    known = [known for tool in tools for known in tool.paths]
    short = [known.removeprefix(f"{tool.name}.") for tool in tools for known in tool.paths]
    raise ParamlabError(f"unknown path {path!r}. {suggest(path, known if '.' in path else short)}")


def schemas_by_path(tool: Tool) -> dict[str, list[Json]]:
    """Every schema written in a tool, under the path of the nearest parameter. A definition goes to its first user."""
    owners = {id(parameter.raw): path for path, parameter in reversed(tool.paths.items())}
    for path, parameter in tool.paths.items():
        for place in parameter.with_item:
            for part in parts(tool.parameters, place.raw):
                owners.setdefault(id(part), path)
    found: dict[str, list[Json]] = {path: [] for path in tool.paths}
    for schema in subschemas(tool.parameters):
        path = owners[id(schema)]
        found[path].append(schema)
        for inner in held(schema, schema):
            owners.setdefault(id(inner), path)
    return found


def needed_when(tool: Tool, parameter: Parameter) -> list[Condition]:
    """The conditions, any of which makes a parameter required."""
    schemas = parts(tool.parameters, tool.parent(parameter).element.raw)
    return [condition for schema in schemas for condition, names in rules(schema) if parameter.name in names]


def rules(schema: Json) -> Iterator[tuple[Condition, list[str]]]:
    """The conditions that a schema states outside its `allOf`, each with the names that it requires."""
    for holder in (schema, *dependent_rules(schema)):
        yield from own_rule(holder)


def dependent_rules(schema: Json) -> Iterator[Json]:
    """The `if`/`then`s under `dependentSchemas` that need that property anyway, and so hold as if they stood here."""
    dependents = schema.get("dependentSchemas")
    for name, dependent in dependents.items() if isinstance(dependents, dict) else ():
        for rule in held(dependent, ["allOf"]) if isinstance(dependent, dict) else ():
            if isinstance(rule.get("if"), dict) and name in listed(rule["if"], "required") and "else" not in rule:
                yield rule


def own_rule(schema: Json) -> Iterator[tuple[Condition, list[str]]]:
    """A schema's own `if`/`then`, where it has the plain form: a condition and the names that it requires."""
    test, then = schema.get("if"), schema.get("then")
    if isinstance(test, dict) and isinstance(then, dict) and set(test) <= {"properties", "required"}:
        tests = {name: each if isinstance(each, dict) else {} for name, each in declared(test).items()}
        condition = {name: [each["const"]] if "const" in each else listed(each, "enum") for name, each in tests.items()}
        if condition and all(condition.values()) and listed(then, "required"):
            yield condition, then["required"]


def in_words(condition: Condition) -> str:
    clauses = [f"{name} is {' or '.join(map(to_json, values))}" for name, values in condition.items()]
    return f"Required when {' and '.join(clauses)}."
