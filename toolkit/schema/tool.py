"""A tool, the tree of its parameters, and the paths that name them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import Json
from toolkit.schema.keywords import branches, declared, listed, merged, parts, types

MAX_PARAMETERS = 20_000
MAX_NESTING = 30


@dataclass(frozen=True, eq=False)
class Parameter:
    """One place in a tool's arguments. The root stands for the arguments as a whole, under the tool's name."""

    path: str
    keys: tuple[str, ...]  # the property names that lead here
    raw: Any = field(repr=False)  # the schema as written
    schema: Json = field(repr=False)  # the same, flattened: `$ref`, `allOf` and a nullable union are followed
    required: bool
    children: dict[str, "Parameter"] = field(repr=False)  # an array's children are the properties of its elements
    item: "Parameter | None" = field(repr=False)  # an array's element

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


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Json = field(default_factory=lambda: {"type": "object", "properties": {}})  # raw JSON Schema
    extra: Json = field(default_factory=dict)  # what a dialect says about the tool itself, such as MCP annotations

    @cached_property
    def root(self) -> Parameter:
        with located(self.name):
            return _Tree(self.parameters).grow(self.name, (), self.parameters, True, frozenset())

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
    def __init__(self, root: Json) -> None:
        self.root, self.size = root, count()

    def grow(self, path: str, keys: tuple[str, ...], raw: Any, required: bool, above: frozenset[int]) -> Parameter:
        if next(self.size) > MAX_PARAMETERS or len(keys) > MAX_NESTING:
            raise ParamlabError(f"it is past the limit of {MAX_PARAMETERS:,} parameters or {MAX_NESTING} levels.")
        schemas = list(parts(self.root, raw))
        view, inside = merged(schemas), above | {id(schema) for schema in schemas}
        if any(id(schema) in above for schema in schemas):  # a recursive schema ends in one leaf
            return Parameter(path, keys, raw, view, required, {}, None)
        if isinstance(view.get("items"), dict):
            item = self.grow(f"{path}[]", keys, view["items"], True, inside)
            return Parameter(path, keys, raw, view, required, {} if item.item else item.children, item)
        needed = [name for schema in schemas for name in listed(schema, "required")]
        children = {
            name: self.grow(f"{path}.{name}", (*keys, name), child, name in needed, inside)
            for name, child in self._properties(schemas, is_root=not keys).items()
        }
        return Parameter(path, keys, raw, view, required, children, None)

    def _properties(self, schemas: list[Json], *, is_root: bool) -> Json:
        always = _gather(schemas, "allOf")
        if not always and not is_root:  # a bare union is one leaf
            return {}
        sometimes = _gather([branch for schema in schemas for branch in branches(self.root, schema)], "anyOf")
        return always | {name: raw for name, raw in sometimes.items() if name not in always}


def _gather(schemas: list[Json], joiner: str) -> Json:
    found: dict[str, list[Any]] = {}
    for schema in schemas:
        for name, raw in declared(schema).items():
            found.setdefault(name, []).append(raw)
    return {name: raws[0] if len(raws) == 1 else {joiner: raws} for name, raws in found.items()}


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
