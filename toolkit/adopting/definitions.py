"""Where Python code defines its tools and their parameters, and what each framework reads there."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import libcst as cst

from toolkit.adopting.code import Code, Node, parameters, written
from toolkit.adopting.values import entries, positional, text_of

Typed = cst.Param | cst.AnnAssign


@dataclass(frozen=True)
class Framework:
    reads: tuple[str, ...] = ("field",)  # where a parameter's description may be, the strongest first
    styles: tuple[str, ...] = ("google", "sphinx", "numpy")  # with none, the whole docstring is the tool's description
    suffix: str = ""  # of the keywords `name` and `description`
    merges_fields: bool = True  # of several `Field`s, the last one holds
    is_langchain: bool = False  # which tidies descriptions, and drops most keywords of a `Field`


PYDANTIC = Framework()
LANGCHAIN = Framework(("docstring", "text", "field"), ("google",), merges_fields=False, is_langchain=True)
FRAMEWORKS = {
    "mcp": Framework(styles=()),
    "fastmcp": Framework(("field", "text", "docstring")),
    "langchain": LANGCHAIN,
    "langchain_core": LANGCHAIN,
    "pydantic_ai": Framework(("field", "docstring")),
    "agents": Framework(("docstring", "text", "field"), suffix="_override", merges_fields=False),
}
_PLAIN = Framework(("field", "docstring"))  # a function that is handed over as it is
_REGISTERING = ("tool", "tool_plain", "function_tool", "add_tool", "add_function", "from_function", "Tool")
_SCHEMA_KEYS = (
    "inputSchema",
    "input_schema",
    "parameters",
    "args_schema",
    "params_json_schema",
    "parameters_json_schema",
)
_HINT = rb"(?i:tool\w*[(\r\n]|from_function|add_function|_?schema|parameters)"


@dataclass(frozen=True)
class Definition:
    name: str
    framework: Framework
    holder: Node | None  # the call, dict or bare decorator that has or can take the description
    function: cst.FunctionDef | None
    arguments: Node  # a function, a model or a schema


def definitions(code: Code, names: Collection[str]) -> list[Definition]:
    """Every tool that is registered or spelled out and, for other tools of these names, the functions so named."""
    hint = re.compile(b"|".join([_HINT, *(re.escape(name.encode()) for name in names)]))
    nodes = [node for path, data in code.sources.items() if hint.search(data) for node in code.nodes(path)]
    decorators = {each.decorator for each in nodes if isinstance(each, cst.Decorator)}
    found = [each for node in nodes if node not in decorators for each in _defined_by(code, node)]
    missing = set(names) - {each.name for each in found}
    plain = [each for each in nodes if isinstance(each, cst.FunctionDef) and not each.decorators]
    # Where something else registers tools, a function of a tool's name may be no more than its helper.
    plain = [
        each for each in plain if each.name.value in missing and code.imported(each).isdisjoint({"mcp", "fastmcp"})
    ]
    return found + [Definition(each.name.value, _PLAIN, None, each, each) for each in plain]


def _defined_by(code: Code, node: Node) -> Iterator[Definition]:
    if isinstance(node, cst.FunctionDef):
        for decorator in node.decorators:
            yield from _registered(code, decorator.decorator, node)
    elif isinstance(node, cst.Call | cst.Dict):
        given = entries(node)
        handed = next(filter(None, [*positional(node), *map(given.get, ("func", "fn", "function", "coroutine"))]), None)
        function = code.follow(handed) if handed else None
        schema = next(filter(None, map(given.get, _SCHEMA_KEYS)), None)
        if isinstance(node, cst.Call) and isinstance(function, cst.FunctionDef):
            yield from _registered(code, node.func if isinstance(node.func, cst.Call) else node, function)
        elif schema and (name := text_of(code, given.get("name"))):
            yield Definition(name, PYDANTIC, node, None, schema)


def _registered(code: Code, holder: Node, function: cst.FunctionDef) -> Iterator[Definition]:
    origin, given = code.origin(holder), entries(holder)
    package, called = origin.partition(".")[0], origin.rpartition(".")[2]
    packages = {package} if package in FRAMEWORKS else code.imported(holder) & FRAMEWORKS.keys()
    frameworks = {FRAMEWORKS[each] for each in packages - ({"mcp"} if "fastmcp" in packages else set())}
    if called not in _REGISTERING or len(frameworks) > 1:
        return
    framework = frameworks.pop() if frameworks else FRAMEWORKS["mcp"]  # which reads only what all of them read
    if framework is LANGCHAIN and written(given.get("parse_docstring", cst.Name("False"))) == "False":
        framework = replace(framework, styles=())
    if written(given.get("use_docstring_info", cst.Name("True"))) == "False":
        framework = replace(framework, reads=framework.reads[1:])
    first = next(iter(positional(holder)), None)
    named = given.get(f"name{framework.suffix}") or (first if first and code.follow(first) is not function else None)
    takes_description = not (called == "add_tool" and "fastmcp" in packages)
    if name := text_of(code, named) if named else function.name.value:
        yield Definition(
            name, framework, holder if takes_description else None, function, given.get("args_schema", function)
        )


def members(code: Code, node: Node, above: tuple[Node, ...] = ()) -> list[tuple[str, Node]]:
    """The parameters right inside a function, a model, a schema or another parameter. A union may repeat a name."""
    node = node if isinstance(node, Typed) else code.follow(node)
    if node in above:
        return []
    inside: list[Node] = []
    match node:
        case cst.FunctionDef():
            return [(_sent_as(code, each), each) for each in parameters(node)]
        case cst.ClassDef():
            lines = [line for line in node.body.body if isinstance(line, cst.SimpleStatementLine)]
            own = {
                _sent_as(code, each): each for line in lines for each in line.body if isinstance(each, cst.AnnAssign)
            }
            inherited = [each for base in reversed(node.bases) for each in members(code, base.value, (*above, node))]
            return list((dict(inherited) | own).items())
        case cst.Dict():
            given = entries(node)
            if "properties" in given:
                return [(name, code.follow(each)) for name, each in entries(code.follow(given["properties"])).items()]
            inside = [given["items"]] if "items" in given else []
        case cst.Call(func=cst.Attribute(value=model, attr=cst.Name(value="model_json_schema" | "schema"))):
            inside = [model]
        case (
            cst.Param(annotation=cst.Annotation(annotation=kind))
            | cst.AnnAssign(annotation=cst.Annotation(annotation=kind))
        ):
            inside = [kind]
        case cst.Subscript() if code.called(node) != "Literal":
            inside = [node.value, *_indices(node)[: 1 if code.called(node) == "Annotated" else None]]
        case cst.BinaryOperation():
            inside = [node.left, node.right]
        case cst.SimpleString():
            inside = [code.quoted(node)]
    return [each for inner in inside for each in members(code, inner, (*above, node))]


def reached(code: Code, node: Node) -> set[Node]:
    """The parameters at every depth."""
    found: set[Node] = set()
    waiting = [node]
    while waiting:
        new = {member for _, member in members(code, waiting.pop())} - found
        found |= new
        waiting += new
    return found


def notes(code: Code, member: Node) -> list[Node]:
    """A parameter's `Field`s and the texts in its `Annotated`, those of an alias included, the outermost first."""
    if not isinstance(member, Typed):
        return []
    default = default_of(member)
    found = [code.follow(default)] if default and is_field(code, code.follow(default)) else []
    return found + (_annotated(code, member.annotation.annotation) if member.annotation else [])


def _annotated(code: Code, kind: Node, depth: int = 10) -> list[Node]:
    kind = code.follow(kind)
    inner = _indices(kind) if isinstance(kind, cst.Subscript) and depth else []
    if inner and code.called(kind) == "Annotated":
        own = [code.follow(each) if is_field(code, code.follow(each)) else each for each in reversed(inner[1:])]
        own = [each for each in own if is_field(code, each) or isinstance(code.follow(each), cst.BaseString)]
        return own + _annotated(code, inner[0], depth - 1)
    if isinstance(kind, cst.BinaryOperation) and written(kind.right) == "None" and depth:
        inner = [kind.left]
    elif code.called(kind) not in ("Optional", "Required", "NotRequired"):
        return []
    return [each for one in inner for each in _annotated(code, one, depth - 1) if isinstance(each, cst.Call)]


def own_field(code: Code, member: Typed) -> cst.Call | None:
    """The `Field` that is written at the parameter itself, and is about the whole of it."""
    kind = member.annotation.annotation if member.annotation else None
    beside = _indices(kind)[:0:-1] if isinstance(kind, cst.Subscript) and code.called(kind.value) == "Annotated" else []
    return next(
        (each for each in (default_of(member), *beside) if isinstance(each, cst.Call) and is_field(code, each)), None
    )


def default_of(member: Typed) -> cst.BaseExpression | None:
    return member.default if isinstance(member, cst.Param) else member.value


def is_field(code: Code, node: Node) -> bool:
    return isinstance(node, cst.Call) and code.called(node) == "Field"


def _sent_as(code: Code, member: Typed) -> str:
    aliases = (entries(each).get(key) for each in notes(code, member) for key in ("validation_alias", "alias"))
    own = written(member.name if isinstance(member, cst.Param) else member.target)
    return next(filter(None, (text_of(code, alias) for alias in aliases)), own)


def _indices(subscript: cst.Subscript) -> list[Node]:
    return [each.slice.value for each in subscript.slice if isinstance(each.slice, cst.Index)]
