"""A tool, the tree of its parameters, and the paths that name them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json
from toolkit.schema.keywords import alternatives, branches, declared, listed, merged, parts, positional, types

MAX_PARAMETERS = 20_000
MAX_NESTING = 30

Keys = tuple[str, ...]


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
    def choices(self) -> list[Any]:
        return listed(self.element.schema, "enum")

    @cached_property
    def type(self) -> str:
        """The one JSON type besides null, or "" where there are several or none."""
        names = types(self.schema)
        return names[0] if len(names) == 1 else "array" if self.item and not names else ""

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
        return self.children[keys[0]].nearest(keys[1:]) if keys and keys[0] in self.children else (self, keys)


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
                return _Tree(self.parameters, enters_unions=True).whole(self.name)
            except ParamlabError:  # unions that refer to each other can have too many paths to list
                return _Tree(self.parameters, enters_unions=False).whole(self.name)

    @cached_property
    def paths(self) -> dict[str, Parameter]:
        """The root and every parameter, in order."""
        return {parameter.path: parameter for parameter in self.root.walk()}

    def written(self) -> Json:
        """All that a model is told of it."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    def parent(self, parameter: Parameter) -> Parameter:
        parent = self.root
        for key in parameter.keys[:-1]:
            parent = parent.children[key]
        return parent

    def description_at(self, path: str) -> str:
        return self.description if path == self.name else self.paths[path].description


class _Tree:
    def __init__(self, root: Json, *, enters_unions: bool) -> None:
        self.root, self.enters_unions, self.size = root, enters_unions, count()

    def whole(self, name: str) -> Parameter:
        return self.grow(name, (), self.root, True, frozenset())

    def grow(self, path: str, keys: Keys, raw: Any, required: bool, above: frozenset[int]) -> Parameter:
        if next(self.size) > MAX_PARAMETERS or len(keys) > MAX_NESTING:
            raise ParamlabError(f"it is past the limit of {MAX_PARAMETERS:,} parameters or {MAX_NESTING} levels.")
        schemas = list(parts(self.root, raw))
        view, always = merged(schemas), _gather(schemas, "allOf")
        leaf = Parameter(path, keys, raw, view, required, {}, None)
        if any(id(schema) in above for schema in schemas):  # a recursive schema ends in one leaf
            return leaf
        inside = above | set(map(id, schemas))
        if isinstance(view.get("items"), dict):
            item = self.grow(f"{path}[]", keys, view["items"], True, inside)
            return replace(leaf, children={} if item.item or positional(view) else item.children, item=item)
        cases = [branch for schema in schemas for branch in branches(self.root, schema)]
        union = [list(parts(self.root, branch)) for schema in (*schemas, *cases) for branch in _union(schema)]
        objects = [branch for branch in union if not any(map(_union, branch))]
        if keys and not always:
            is_of_objects = objects and all(any("properties" in part for part in branch) for branch in objects)
            if not (self.enters_unions and is_of_objects) or any(id(case) in above for case in cases):
                return leaf
            inside |= set(map(id, cases))
        sometimes = {name: raw for name, raw in _gather(cases, "anyOf").items() if name not in always}

        def is_needed(name: str) -> bool:
            return _requires(schemas, name) or (bool(objects) and all(_requires(each, name) for each in objects))

        children = {
            name: self.grow(f"{path}.{name}", (*keys, name), child, is_needed(name), inside)
            for name, child in (always | sometimes).items()
        }
        return replace(leaf, children=children, is_open=any(map(_is_open, (*schemas, *cases))))


def _union(schema: Json) -> list[Any]:
    return union if len(union := alternatives(schema)) > 1 else []


def _requires(schemas: list[Json], name: str) -> bool:
    return any(name in listed(schema, "required") for schema in schemas)


def _is_open(schema: Json) -> bool:
    return schema.get("additionalProperties", False) is not False or "patternProperties" in schema


def _gather(schemas: list[Json], joiner: str) -> Json:
    found: dict[str, list[Any]] = {}
    for schema in schemas:
        for name, raw in declared(schema).items():
            if raw not in found.setdefault(name, []):
                found[name].append(raw)
    return {name: raws[0] if len(raws) == 1 else _joined(raws, joiner) for name, raws in found.items()}


def _joined(raws: list[Any], joiner: str) -> Json:
    """One schema for a property that is declared several times, which still shows its description and type."""
    schemas = [raw if isinstance(raw, dict) else {} for raw in raws]
    about = next(({"description": each["description"]} for each in schemas if "description" in each), {})
    kinds = [(each.get("type"), each.get("nullable")) for each in schemas]
    is_one_type = kinds[0][0] and all(kind == (kinds[0][0], None) for kind in kinds)
    return {joiner: raws, **about, **({"type": kinds[0][0]} if is_one_type else {})}


def candidates(tools: Sequence[Tool], path: str) -> list[tuple[Tool, Parameter]]:
    """All that a path could name: it is read as a full path, or else as one that drops the tool's name."""
    full = [(tool, tool.paths[path]) for tool in tools if path.startswith(tool.name) and path in tool.paths]
    return full or [(tool, found) for tool in tools if (found := tool.paths.get(f"{tool.name}.{path}"))]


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
