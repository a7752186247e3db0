"""Python files as syntax trees: what their names stand for, and changes to them. Nothing is run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import libcst as cst
from libcst.codemod import CodemodContext
from libcst.codemod.visitors import AddImportsVisitor
from libcst.metadata import PositionProvider

Node = cst.CSTNode
_MAX_STEPS = 20  # from name to name, which may go round in a circle


class Unplaceable(Exception):
    """Why an edit has no sure place in the source."""


class Code:
    """A file is parsed when it is first needed."""

    def __init__(self, sources: Mapping[Path, bytes]) -> None:
        self.sources = sources
        self.is_whole = True  # as far as is known, no other file imports from these
        self.unread: list[Path] = []
        self._trees: dict[Path, cst.Module] = {}
        self._nodes: dict[Path, list[Node]] = {}
        self._homes: dict[Node, tuple[Path, Node]] = {}  # each node's file and scope
        self._bound: dict[tuple[Node, str], list[Node]] = defaultdict(list)  # by scope and name
        self._imports: dict[Node, str] = {}  # the dotted name of what each import binds
        self._changes: dict[Node, dict[str, Callable[[Any], Node]]] = defaultdict(dict)
        self._needed: dict[Path, set[tuple[str, str | None]]] = defaultdict(set)

    # Reading

    def nodes(self, path: Path) -> list[Node]:
        if path not in self._nodes:
            self._nodes[path] = []
            try:
                tree = cst.parse_module(self.sources[path])
                if tree.bytes != self.sources[path]:
                    raise ValueError("its layout would not be kept")
                self._trees[path] = tree
                self._index(tree, path, tree)
            except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, ValueError, RecursionError):
                self._nodes[path] = []
                self.unread.append(path)
        return self._nodes[path]

    def path(self, node: Node) -> Path:
        return self._homes[node][0]

    def tree(self, node: Node) -> cst.Module:
        return self._trees[self.path(node)]

    def indent(self, function: cst.FunctionDef) -> str:
        """That of its body."""
        tree = self.tree(function)
        start = cst.MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)[function.body].start
        return tree.default_indent[0] * start.column

    def imported(self, node: Node) -> set[str]:
        """The packages that a node's file imports."""
        return {name.partition(".")[0] for alias, name in self._imports.items() if self.path(alias) == self.path(node)}

    def quoted(self, annotation: cst.SimpleString) -> Node:
        """What a forward reference says. It is there to be read, and takes no change."""
        try:
            expression = cst.parse_expression(str(annotation.evaluated_value))
        except cst.ParserSyntaxError:
            return cst.Ellipsis()
        self._index(expression, *self._homes[annotation])
        return expression

    def follow(self, node: Node, steps: int = _MAX_STEPS) -> Node:
        """The value, class, function or module that an expression stands for, as far as these files tell."""
        found = self._step(node, steps) if steps > 0 else None
        return self.follow(found, steps - 1) if found else node

    def origin(self, node: Node, steps: int = _MAX_STEPS) -> str:
        """The dotted name that leads to something, as `fastmcp.FastMCP.tool` does for `app.tool`."""
        match self.follow(node) if steps else None:
            case cst.ImportAlias() as alias:
                return self._imports[alias]
            case cst.Attribute(value=value, attr=attr):
                return f"{self.origin(value, steps - 1)}.{attr.value}"
            case (
                cst.Call(func=inner)
                | cst.Subscript(value=inner)
                | cst.Param(annotation=cst.Annotation(annotation=inner))
            ):
                return self.origin(inner, steps - 1)
            case cst.Name(value=name) | cst.FunctionDef(name=cst.Name(value=name)):
                return name
        return ""

    def called(self, node: Node) -> str:
        """The name that something has where it comes from."""
        return self.origin(node).rpartition(".")[2]

    def _step(self, node: Node, steps: int) -> Node | None:
        match node:
            case cst.Name(value=name) if node in self._homes:
                return self._lookup(self._homes[node][1], name)
            case cst.ImportAlias():
                module, _, name = self._imports[node].rpartition(".")
                package = self._module(module or ".", node)
                member = self._member(package, name) if package else None
                return member if member and member is not node else self._module(self._imports[node], node)
            case cst.Attribute(value=value, attr=cst.Name(value=name)):
                owner = self.follow(value, steps // 2)
                is_enum_value = name == "value" and isinstance(owner, cst.SimpleString)
                return owner if is_enum_value else self._member(owner, name)
        return None

    def _lookup(self, scope: Node, name: str) -> Node | None:
        is_there = (scope, name) in self._bound and not isinstance(scope, cst.ClassDef)
        if is_there or isinstance(scope, cst.Module):
            return self._member(scope, name)
        return self._lookup(self._homes[scope][1], name)

    def _member(self, scope: Node, name: str) -> Node | None:
        """Nothing for a name that is given several values."""
        bound = self._bound.get((scope, name), [])
        return bound[0] if len(bound) == 1 or (bound and all(each in self._imports for each in bound)) else None

    def _module(self, dotted: str, importer: Node) -> cst.Module | None:
        here, name = self.path(importer).absolute(), dotted.lstrip(".")
        level = len(dotted) - len(name)
        modules = self._by_import_path
        found = [
            root.joinpath(*name.split(".")) for root in (here.parents[level - 1 : level] if level else here.parents)
        ]
        found = [each for each in found if each in modules][:1]
        if not found and not level:  # as from a script beside `src`
            found = [each for each in modules if each.parts[-name.count(".") - 2 :] == ("src", *name.split("."))]
        return self._trees[modules[found[0]]] if len(found) == 1 and self.nodes(modules[found[0]]) else None

    @cached_property
    def _by_import_path(self) -> dict[Path, Path]:
        return {
            (path.parent if path.stem == "__init__" else path.with_suffix("")).absolute(): path for path in self.sources
        }

    def _index(self, node: Node, path: Path, scope: Node) -> None:
        self._homes[node] = path, scope
        self._nodes[path].append(node)
        for name, value in self._bindings(node):
            self._bound[scope, name].append(value)
        opens_scope = isinstance(node, cst.FunctionDef | cst.ClassDef)
        for parameter in parameters(node) if isinstance(node, cst.FunctionDef) else ():
            self._bound[node, parameter.name.value].append(parameter)
        for name in _child_fields(node.__class__):
            held = getattr(node, name)
            for child in held if isinstance(held, list | tuple) else [held]:
                if isinstance(child, Node):
                    self._index(child, path, node if opens_scope and name == "body" else scope)

    def _bindings(self, node: Node) -> Iterator[tuple[str, Node]]:
        match node:
            case cst.FunctionDef() | cst.ClassDef():
                yield node.name.value, node
            case cst.Assign():
                yield from ((t.target.value, node.value) for t in node.targets if isinstance(t.target, cst.Name))
            case (
                cst.AnnAssign(target=cst.Name(value=name), value=Node() as value)
                | cst.TypeAlias(name=cst.Name(value=name), value=value)
            ):
                yield name, value
            case cst.AugAssign(target=cst.Name(value=name)) | cst.For(target=cst.Name(value=name)):
                yield name, node
            case cst.Import():
                for alias in node.names:
                    self._imports[alias] = alias.evaluated_name if alias.asname else alias.evaluated_name.split(".")[0]
                    yield alias.evaluated_alias or self._imports[alias], alias
            case cst.ImportFrom(names=[*aliases]):
                module = "." * len(node.relative) + (f"{written(node.module)}." if node.module else "")
                for alias in aliases:
                    self._imports[alias] = module + alias.evaluated_name
                    yield alias.evaluated_alias or alias.evaluated_name, alias

    # Changing

    def change(self, node: Node, purpose: str, rewrite: Callable[[Any], Node]) -> None:
        """Changes to a node add up, but for one purpose only the last is made."""
        self._changes[node][purpose] = rewrite

    def importing(self, module: str, name: str, at: Node) -> str:
        """How to write `module.name` at a node. It is imported, if need be."""
        path, scope = self._homes[at]
        bound = self._lookup(scope, name)
        if bound is None and (self._trees[path], name) not in self._bound:
            self._needed[path].add((module, name))
        elif bound is None or self._imports.get(bound) not in (f"{module}.{name}", f"{module}_extensions.{name}"):
            self._needed[path].add((module, None))
            return f"{module}.{name}"
        elif not self._is_imported_by(bound, at):
            self._needed[path].add((module, name))
        return name

    def _is_imported_by(self, alias: Node, use: Node) -> bool:
        """Whether an import has surely run: not under `if TYPE_CHECKING`, for one, nor further down."""
        lines = (line for line in self.tree(use).body if isinstance(line, cst.SimpleStatementLine))
        imports = (each.names for line in lines for each in line.body if isinstance(each, cst.ImportFrom))
        order = self._nodes[self.path(use)]
        return any(alias in names for names in imports if isinstance(names, Sequence)) and order.index(
            alias
        ) < order.index(use)

    def files(self) -> dict[Path, bytes]:
        files = {}
        for path in dict.fromkeys(map(self.path, self._changes)):
            tree = self._trees[path].visit(_Changing(self._changes))
            if self._needed[path]:
                context = CodemodContext()
                for module, name in sorted(self._needed[path], key=str, reverse=True):
                    AddImportsVisitor.add_needed_import(context, module, name)
                tree = AddImportsVisitor(context).transform_module(tree)
            files[path] = tree.bytes
        return files


class _Changing(cst.CSTTransformer):
    def __init__(self, changes: Mapping[Node, Mapping[str, Callable[[Any], Node]]]) -> None:
        self._changes = changes

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        for rewrite in self._changes.get(original_node, {}).values():
            updated_node = rewrite(updated_node)
        return updated_node


@cache
def _child_fields(kind: Any) -> list[str]:
    """Less layout, which is most of a tree."""
    layout = ("whitespace", "lines", "lpar", "rpar", "lbra", "rbra", "comma", "header", "footer", "equal", "dot")
    return [each.name for each in fields(kind) if not any(word in each.name for word in layout)]


def parameters(function: cst.FunctionDef) -> list[cst.Param]:
    return [*function.params.posonly_params, *function.params.params, *function.params.kwonly_params]


def written(node: Node) -> str:
    return cst.Module([]).code_for_node(node)
